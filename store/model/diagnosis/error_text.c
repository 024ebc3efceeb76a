#include "store/model/diagnosis/error_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/model/secrets/line.h"

#define V2_RANK "[Rank "
#define V1_RANK "Rank "
#define DIGITS "0123456789"

enum { MAX_MESSAGE_SIZE = 300, MAX_EXCERPT_SIZE = 600, MAX_SIGNED_SIZE = 200, SHORTEST_HEX_ID = 8 };
enum { MAX_PREAMBLE_SIZE = 160, MAX_NUMBER_DIGITS = 15 };

const char *ranks_in_heading(const char *line)
{
    const bool is_v2 = text_starts_with(line, V2_RANK);
    if (!is_v2 && !text_starts_with(line, V1_RANK))
        return NULL;
    const char *digits = line + strlen(is_v2 ? V2_RANK : V1_RANK);
    const size_t size = strspn(digits, DIGITS);
    /* Users, too, start their lines with a rank. */
    const bool is_rays =
        is_v2 ? text_starts_with(digits + strspn(digits, DIGITS ", "), "Error Snippet]")
              : text_starts_with(digits + size, " worker ");
    return size && is_rays ? digits : NULL;
}

struct line_prefix line_prefix_of(const char *line)
{
    if (text_starts_with(line, "[rank")) {
        const char *digits = line + strlen("[rank"), *end = digits + strspn(digits, DIGITS);
        if (end > digits && text_starts_with(end, "]:"))
            return (struct line_prefix){(size_t)(end - line) + strlen("]:") + (end[2] == ' '),
                                        strtol(digits, NULL, 10)};
    }
    /* A task's name can have brackets of its own. */
    const size_t size = *line == '(' ? strnlen(line, MAX_PREAMBLE_SIZE) : 0;
    const char *mark = text_starts_with(line, "(raylet") ? line : memmem(line, size, "pid=", 4);
    const char *end = mark ? strchr(mark, ')') : NULL;
    return (struct line_prefix){end ? (size_t)(end - line) + 1 + (end[1] == ' ') : 0, -1};
}

static bool ends_like_an_exception(const char *word, size_t size)
{
    static const char *const endings[] = {"Error", "Exception", "Interrupt", "Exit"};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (size >= strlen(endings[i]) &&
            text_starts_with(word + size - strlen(endings[i]), endings[i]))
            return true;
    return false;
}

bool names_an_exception(const char *line, bool follows_frames)
{
    size_t size = 0;
    while (isalnum((unsigned char)line[size]) || (line[size] && strchr("_.<>", line[size])))
        size++;
    if (!(isalpha((unsigned char)*line) || *line == '_') || !strchr(":\r\n(", line[size]))
        return false;
    return ends_like_an_exception(line, size) || (follows_frames && line[size] != '(');
}

static enum line_level level_of_word(const char *line, const char *word, size_t size)
{
    static const struct {
        const char *word;
        enum line_level level;
    } levels[] = {{"DEBUG", LINE_TRACE},  {"INFO", LINE_INFO},   {"WARNING", LINE_WARNING},
                  {"WARN", LINE_WARNING}, {"ERROR", LINE_ERROR}, {"CRITICAL", LINE_ERROR},
                  {"FATAL", LINE_ERROR}};
    if (word[size] == '_' || (word > line && word[-1] == '_'))
        return LINE_UNMARKED;
    for (size_t i = 0; i < COUNT(levels); i++) {
        if (*word != *levels[i].word || size != strlen(levels[i].word) ||
            !text_starts_with(word, levels[i].word))
            continue;
        /* NCCL has no level above WARN, and traces its way out of an error as INFO. */
        if (word - line >= 5 && text_starts_with(word - 5, "NCCL "))
            return levels[i].level == LINE_INFO ? LINE_TRACE : LINE_ERROR;
        return levels[i].level;
    }
    return size >= 7 && text_starts_with(word + size - 7, "Warning:") ? LINE_WARNING
                                                                      : LINE_UNMARKED;
}

enum line_level line_level_of(const char *line)
{
    /* As glog writes it: "[W927 08:14:38" or "E0927 08:14:38". */
    const char *mark = line + (*line == '[');
    if (*mark && strchr("IWEF", *mark) && strspn(mark + 1, DIGITS) >= 3)
        return *mark == 'I' ? LINE_TRACE : *mark == 'W' ? LINE_WARNING : LINE_ERROR;
    for (const char *at = line; *at && at - line < MAX_PREAMBLE_SIZE; at++) {
        if (*at < 'A' || *at > 'Z')
            continue;
        const char *word = at;
        while (isalpha((unsigned char)at[1]))
            at++;
        const enum line_level level = level_of_word(line, word, (size_t)(at + 1 - word));
        if (level)
            return level;
    }
    return LINE_UNMARKED;
}

const char *line_without_preamble(const char *line)
{
    const char *nccl = strstr(line, "NCCL WARN ");
    if (nccl)
        return nccl;
    line += strspn(line, " \t");
    for (const char *end;
         *line == '[' && !text_starts_with(line, "[Errno") && (end = strstr(line, "] ")) && end[2];)
        line = end + 2;
    return line;
}

int64_t number_after(const char *line, const char *label)
{
    for (const char *at = line; (at = strstr(at, label));) {
        at += strlen(label);
        at += strspn(at, " '\":=#[");
        const size_t digits = strspn(at, DIGITS);
        if (digits && digits <= MAX_NUMBER_DIGITS)
            return strtoll(at, NULL, 10);
    }
    return -1;
}

static const char *first_line(const char *text, size_t max_size, struct arena *arena)
{
    SCOPED(buffer) masked = {0};
    line_put_masked(&masked, text, strcspn(text, "\r\n"), false);
    text = buffer_text(&masked);
    size_t size = masked.size;
    if (size <= max_size)
        return arena_copy(arena, text, size);
    for (size = max_size; size && ((unsigned char)text[size] & 0xC0) == 0x80; size--)
        continue; /* to the start of a character */
    return arena_printf(arena, "%.*s...", (int)size, text);
}

const char *error_one_line(const char *text, struct arena *arena)
{
    return first_line(text, MAX_MESSAGE_SIZE, arena);
}

const char *error_excerpt(const char *text, struct arena *arena)
{
    return first_line(text, MAX_EXCERPT_SIZE, arena);
}

static bool varies(const char *word, size_t size)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "KB", "MB", "GB", "bytes"};
    for (size_t i = 0; i < COUNT(units); i++)
        if (size == strlen(units[i]) && text_starts_with(word, units[i]))
            return true;
    if (text_starts_with(word + size, "://") || text_starts_with(word + size, ":\\"))
        return true;                                          /* a path's scheme or drive */
    const bool is_class = ends_like_an_exception(word, size); /* such as S3UploadError */
    size_t hex_digits = 0;
    for (size_t i = 0; i < size; i++) {
        if ((isdigit((unsigned char)word[i]) && !is_class) || word[i] == '/' || word[i] == '\\')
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
