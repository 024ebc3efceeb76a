#include "api/trainers/ray_report.h"

#include <ctype.h>
#include <stdlib.h>

#include "api/json/json.h"
#include "api/trainers/python_repr.h"
#include "store/base/encoding.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

#define REPORTING "Reporting training result "
#define CHECKPOINT "(checkpoint=Checkpoint(filesystem="
#define NO_CHECKPOINT "(checkpoint=None, metrics="

/* What the user prints goes to the same log, under the name of the user's file. */
#define RAYS_FILE "context.py"

enum { ACTOR_DIGITS = 32 };

static const char *after(const char *text, const char *prefix)
{
    return text && text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static const char *find_after(const char *text, const char *end, const char *sought)
{
    const char *found = memmem(text, (size_t)(end - text), sought, strlen(sought));
    return found ? found + strlen(sought) : NULL;
}

/* `filesystem` is pyarrow's name for it, such as gcs or py::fsspec+('s3', 's3a'). NULL if its paths
 * have no scheme. */
static const char *scheme_of(const char *filesystem, struct arena *arena)
{
    const char *protocols = after(filesystem, "py::fsspec+");
    const char *start = protocols ? protocols + strspn(protocols, "('") : filesystem;
    const char *name =
        arena_copy(arena, start, strspn(start, "abcdefghijklmnopqrstuvwxyz0123456789"));
    if (text_equal(name, "gcs"))
        return "gs";
    const bool is_remote = protocols ? *name && !text_lists("file local abstract dir", name)
                                     : text_lists("s3 hdfs abfs", name);
    return is_remote ? name : NULL;
}

/* This and the next give where the metrics start, or NULL. */
static const char *read_checkpoint(const char *filesystem, struct ray_report *report,
                                   struct arena *arena)
{
    static const char ending[] = "), metrics=";
    const char *start = filesystem ? after(strstr(filesystem, ", path="), ", path=") : NULL;
    const char *end = start ? strstr(start, ending) : NULL;
    if (!end)
        return NULL;
    const char *path = arena_copy(arena, start, (size_t)(end - start));
    const char *scheme = scheme_of(filesystem, arena);
    if (scheme && !strstr(path, "://"))
        path = arena_printf(arena, "%s://%s", scheme, path);
    report->checkpoint = *path ? text_fit_to_store(path, strlen(path), arena) : NULL;
    return end + strlen(ending);
}

static const char *read_start(const char *message, struct ray_report *report, struct arena *arena)
{
    const char *number = after(message, REPORTING);
    if (!number || !isdigit((unsigned char)*number))
        return NULL;
    char *rest;
    report->number = strtoll(number, &rest, 10);
    const char *fields = after(rest, ": TrainingReport");
    fields = fields ? fields : after(rest, ": TrainingResult");
    const char *metrics = after(fields, NO_CHECKPOINT);
    return metrics ? metrics : read_checkpoint(after(fields, CHECKPOINT), report, arena);
}

/* -1 if it is not known. */
static int64_t read_rank(const json_t *line, const char *message)
{
    int64_t rank;
    const char *in_message = after(strrchr(message, ')'), ") from rank ");
    return json_to_int(json_member(line, "world_rank"), &rank) ||
                   (in_message && text_to_int(in_message, &rank))
               ? rank
               : -1;
}

static bool read_line(const char *text, size_t size, struct ray_report *report, struct arena *arena)
{
    json_auto_t *line = json_parse(text, size, JSON_PYTHON_NUMBERS, &(struct error){0});
    const char *message = json_string_value(json_member(line, "message"));
    const char *file = json_string_value(json_member(line, "filename"));
    const char *actor = json_string_value(json_member(line, "actor_id"));
    *report = (struct ray_report){.time = json_integer_value(json_member(line, "timestamp_ns"))};
    if (!message || !file || !text_equal(file, RAYS_FILE) || report->time <= 0 ||
        report->time >= TIME_MAX)
        return false;
    const char *metrics = read_start(message, report, arena);
    report->world_rank = read_rank(line, message);
    if (!metrics || report->number > INT32_MAX || (report->world_rank && !report->checkpoint))
        return false;
    python_repr_read(metrics, &report->metrics, arena);
    report->step = metrics_step(&report->metrics, report->number);
    if (actor && strlen(actor) == ACTOR_DIGITS && hex_is_valid(actor, ACTOR_DIGITS))
        report->actor_id = arena_string(arena, actor);
    return true;
}

/* Nearly all reports are of ranks whose metrics are not kept, so this spares them the parsing. */
static bool may_count(const char *message, const char *end)
{
    const char *rank = find_after(message, end, "\"world_rank\": ");
    return !rank || rank == end || *rank < '1' || *rank > '9' ||
           find_after(message, end, CHECKPOINT);
}

bool ray_report_next(const char **at, const char *end, struct ray_report *report,
                     struct arena *arena)
{
    for (const char *found; *at < end && (found = find_after(*at, end, REPORTING));) {
        const char *before = memrchr(*at, '\n', (size_t)(found - *at));
        const char *newline = memchr(found, '\n', (size_t)(end - found));
        const char *start =
            memchr(before ? before : *at, '{', (size_t)(found - (before ? before : *at)));
        *at = newline ? newline + 1 : end;
        if (start && may_count(found, *at) &&
            read_line(start, (size_t)(*at - start), report, arena))
            return true;
    }
    *at = end;
    return false;
}
