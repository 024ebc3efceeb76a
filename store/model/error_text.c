#include "store/model/error_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/model/secrets/line.h"

#define V2_RANK "[Rank "
#define V1_RANK "Rank "
#define RUN_HEADING "Training failed due to "
#define LOG_HEADING ", last available logs"
#define PREEMPTED_RANKS "node preemption (preempted_ranks=["
/* Ray cuts the middle out of a long error, with no regard for lines. */
#define CUT_MARK "... (Output truncated."

enum { MAX_MESSAGE_SIZE = 300, MAX_SIGNED_SIZE = 200, SHORTEST_HEX_ID = 8 };

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static const char *copy_line(const char *line, struct arena *arena)
{
    return arena_copy(arena, line, strcspn(line, "\r\n"));
}

/* The rank that the line is a heading for, or -1. */
static int64_t rank_in_heading(const char *line)
{
    const bool is_v2 = text_starts_with(line, V2_RANK);
    if (!is_v2 && !text_starts_with(line, V1_RANK))
        return -1;
    const char *digits = line + strlen(is_v2 ? V2_RANK : V1_RANK);
    const size_t size = strspn(digits, "0123456789");
    /* Users, too, start their lines with a rank. */
    const bool is_rays =
        is_v2 ? text_starts_with(digits + strspn(digits, "0123456789,"), " Error Snippet]")
              : text_starts_with(digits + size, " worker ");
    return size && is_rays ? strtol(digits, NULL, 10) : -1;
}

static const char *next_heading(const char *line)
{
    while (*line && rank_in_heading(line) < 0)
        line = next_line(line);
    return line;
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

/* "ValueError: ...", "torch.OutOfMemoryError: ..." or "KeyboardInterrupt". After a traceback any
 * class name will do. */
static bool names_an_exception(const char *line, bool follows_frames)
{
    size_t size = 0;
    while (isalnum((unsigned char)line[size]) || (line[size] && strchr("_.<>", line[size])))
        size++;
    if (!(isalpha((unsigned char)*line) || *line == '_') || !strchr(":\r\n(", line[size]))
        return false;
    return ends_like_an_exception(line, size) || (follows_frames && line[size] != '(');
}

/* Of chained exceptions, the last is the one that was raised. If its name was cut out, this finds
 * what is left of its message. */
static const char *find_exception(const char *text)
{
    const char *found = NULL, *after_cut = NULL;
    bool follows_frames = false;
    for (const char *line = text; *line; line = next_line(line)) {
        if (text_starts_with(line, CUT_MARK)) {
            after_cut = next_line(line);
        } else if (text_starts_with(line, "  File \"") ||
                   (after_cut && text_starts_with(line, "    "))) {
            follows_frames = true;
        } else if (!isspace((unsigned char)*line)) {
            if ((follows_frames || !found) && names_an_exception(line, follows_frames))
                found = line;
            follows_frames = false;
        }
    }
    return found || !strstr(text, "Traceback (most recent call last)") ? found : after_cut;
}

static bool blames_a_peer(const char *message)
{
    static const char *const phrases[] = {"by peer", "torch.distributed.Dist", "NCCL error",
                                          "NCCL communicator", "collective operation timed out"};
    for (size_t i = 0; i < COUNT(phrases); i++)
        if (strstr(message, phrases[i]))
            return true;
    return false;
}

static int64_t first_preempted_rank(const char *message)
{
    const char *list = strstr(message, PREEMPTED_RANKS);
    const char *digits = list ? list + strlen(PREEMPTED_RANKS) : "";
    return isdigit((unsigned char)*digits) ? strtol(digits, NULL, 10) : -1;
}

static struct error_text read_one(const char *text, int64_t rank, struct arena *arena)
{
    const char *first = text + strspn(text, " \t\r\n");
    if (text_starts_with(first, RUN_HEADING) && *next_line(first))
        first = next_line(first);
    const char *exception = find_exception(text);
    const char *message = copy_line(exception ? exception : first, arena);
    return (struct error_text){
        text,
        rank >= 0 ? rank : first_preempted_rank(message),
        message,
        .is_exception = exception,
        .has_vanished = text_starts_with(first, "A worker health check"),
        .blames_a_peer = blames_a_peer(message),
        .is_controllers = text_starts_with(text, RUN_HEADING "controller error"),
    };
}

/* Ray lists errors by rank, not by time. A worker's end makes its peers fail, not the reverse. */
static int precedence(const struct error_text *error)
{
    return error->has_vanished ? 2 : !error->blames_a_peer;
}

struct error_text error_text_read(const char *raw, struct arena *arena)
{
    SCOPED(buffer) plain = {0};
    text_put_uncoloured(&plain, raw ? raw : "");
    const char *text = arena_string(arena, buffer_text(&plain));
    const char *heading = next_heading(text);
    if (!*heading)
        return read_one(text, -1, arena);

    struct error_text first = {0};
    while (*heading) {
        const char *body = next_line(heading), *end = next_heading(body);
        const char *start = body < end ? body : heading;
        const struct error_text error = read_one(arena_copy(arena, start, (size_t)(end - start)),
                                                 rank_in_heading(heading), arena);
        if (!first.text || precedence(&error) > precedence(&first))
            first = error;
        heading = end;
    }
    return first;
}

const char *error_of_entrypoint(const struct error_text *error, bool with_log, struct arena *arena)
{
    const char *first = copy_line(error->text, arena), *heading = strstr(first, LOG_HEADING);
    if (!heading)
        return error->message;
    const char *last = NULL;
    for (const char *line = next_line(error->text); with_log && *line; line = next_line(line)) {
        const char *words = copy_line(line + strspn(line, " \t"), arena);
        if (*words && !text_starts_with(words, "Running entrypoint for job ") &&
            !strstr(words, "-- Runtime env is setting up."))
            last = words;
    }
    return arena_printf(arena, "%.*s%s%s", (int)(heading - first), first, last ? ": " : "",
                        last ? last : "");
}

const char *error_one_line(const char *text, struct arena *arena)
{
    SCOPED(buffer) masked = {0};
    line_put_masked(&masked, text, strcspn(text, "\r\n"), false);
    text = buffer_text(&masked);
    size_t size = masked.size;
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
