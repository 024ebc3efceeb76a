#include "store/model/error_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "store/base/hash.h"
#include "store/base/text.h"

#define V2_RANK "[Rank "
#define V1_RANK "Rank "

enum { MAX_MESSAGE_SIZE = 300, MAX_SIGNED_SIZE = 200, SHORTEST_HEX_ID = 8 };

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static char *read_rank(char *text, int64_t *rank)
{
    for (char *line = text; *line; line += next_line(line) - line) {
        const bool is_v2 = text_starts_with(line, V2_RANK);
        const char *digits = line + strlen(is_v2 ? V2_RANK : V1_RANK);
        char *end;
        if ((!is_v2 && !text_starts_with(line, V1_RANK)) || !isdigit((unsigned char)*digits))
            continue;
        const long number = strtol(digits, &end, 10);
        if (!is_v2 && !text_starts_with(end, " worker "))
            continue;
        *rank = number;
        char *another = strstr(line, "\n" V2_RANK);
        if (another)
            *another = '\0';
        return *next_line(line) ? line + (next_line(line) - line) : line;
    }
    return text;
}

/* "ValueError: ...", "torch.OutOfMemoryError: ..." or "KeyboardInterrupt". After a traceback any
 * class name will do. */
static bool names_an_exception(const char *line, bool follows_frames)
{
    static const char *const endings[] = {"Error", "Exception", "Interrupt", "Exit"};
    size_t size = 0;
    while (isalnum((unsigned char)line[size]) || (line[size] && strchr("_.<>", line[size])))
        size++;
    if (!size || isdigit((unsigned char)*line) || !strchr(":\n(", line[size]))
        return false;
    for (size_t i = 0; i < COUNT(endings); i++)
        if (size >= strlen(endings[i]) &&
            text_starts_with(line + size - strlen(endings[i]), endings[i]))
            return true;
    return follows_frames && line[size] == ':';
}

/* Of chained exceptions, the last is the one that was raised. */
static const char *find_exception(const char *text)
{
    const char *found = NULL;
    bool follows_frames = false;
    for (const char *line = text; *line; line = next_line(line)) {
        if (text_starts_with(line, "  File \"")) {
            follows_frames = true;
        } else if (!isspace((unsigned char)*line)) {
            if ((follows_frames || !found) && names_an_exception(line, follows_frames))
                found = line;
            follows_frames = false;
        }
    }
    return found;
}

struct error_text error_text_read(const char *raw, struct arena *arena)
{
    SCOPED(buffer) plain = {0};
    text_put_uncoloured(&plain, raw ? raw : "");
    struct error_text error = {.rank = -1};
    error.text = read_rank(arena_copy(arena, plain.data, plain.size), &error.rank);
    const char *exception = find_exception(error.text);
    const char *line = exception ? exception : error.text + strspn(error.text, " \t\r\n");
    error.is_exception = exception;
    error.message = arena_copy(arena, line, strcspn(line, "\r\n"));
    return error;
}

const char *error_one_line(const char *text, struct arena *arena)
{
    size_t size = strcspn(text, "\r\n");
    if (size <= MAX_MESSAGE_SIZE)
        return arena_copy(arena, text, size);
    for (size = MAX_MESSAGE_SIZE; ((unsigned char)text[size] & 0xC0) == 0x80; size--)
        continue; /* to the start of a character */
    return arena_printf(arena, "%.*s...", (int)size, text);
}

static bool varies(const char *word, size_t size)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "KB", "MB", "GB", "bytes"};
    for (size_t i = 0; i < COUNT(units); i++)
        if (size == strlen(units[i]) && text_starts_with(word, units[i]))
            return true;
    size_t hex_digits = 0;
    for (size_t i = 0; i < size; i++) {
        if (isdigit((unsigned char)word[i]) || word[i] == '/' || word[i] == '\\')
            return true;
        hex_digits += isxdigit((unsigned char)word[i]) != 0;
    }
    return hex_digits == size && size >= SHORTEST_HEX_ID;
}

/* It signs the words that stay the same, and nothing of what is between them. */
const char *error_signature(const char *cause, const char *message, struct arena *arena)
{
    static const char separators[] = " \t\r\n,;:=()[]{}<>'\"`";
    uint64_t hash = hash_text(0, cause);
    for (size_t signed_size = 0;
         *(message += strspn(message, separators)) && signed_size < MAX_SIGNED_SIZE;) {
        const size_t size = strcspn(message, separators);
        if (!varies(message, size)) {
            hash = hash_bytes(hash, message, size);
            signed_size += size;
        }
        message += size;
    }
    return arena_printf(arena, "%012" PRIx64, hash >> 16);
}
