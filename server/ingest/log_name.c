#include "server/ingest/log_name.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "api/json/json.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

#define DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdef"

enum { JOB_DIGITS = 8, ACTOR_DIGITS = 32, WORKER_DIGITS = 56, NODE_DIGITS = 56 };
enum { MAX_FILE_SIZE = 512, MAX_ROTATION_DIGITS = 6 };

/* The first that fits holds. */
static const struct {
    const char *pattern, *source;
    bool is_unique; /* in its cluster; so is any name with a worker's id */
} sources[] = {
    {"export_events/*", NULL},
    {"*event_EXPORT_*", NULL},
    {"job-driver-*.log", "driver", true},
    {"worker-*.out", "worker", true},
    {"worker-*.err", "worker", true},
    {"train/ray-train-app-worker-*.log", "train_worker", true},
    {"train/ray-train-app-controller-*.log", "train_controller", true},
    {"train/ray-train-sys-*.log", "train_system", true},
    {"ray-data/ray-data-*.log", "data", true},
    {"ray-data/*.log", "data"},
    {"jobs/supervisor-*.log", "system", true},
    {"*.log", "system"},
    {"*.out", "system"},
    {"*.err", "system"},
};

static bool fits(const char *pattern, const char *file)
{
    return fnmatch(pattern, file, 0) == 0;
}

/* Ray's C++ core numbers these before the extension. */
static bool rotates_inside(const char *file)
{
    return fits("python-core-*.log", file);
}

/* Takes the ".2" out of "x.2", or of "x.2.log" if `rest` is ".log", and gives the number. */
static int64_t cut_number(char *file, const char *rest)
{
    char *end = file + strlen(file) - strlen(rest);
    char *dot = memrchr(file, '.', (size_t)(end - file));
    const ptrdiff_t digits = dot ? (ptrdiff_t)strspn(dot + 1, DIGITS) : 0;
    if (!digits || digits > MAX_ROTATION_DIGITS || dot + 1 + digits != end)
        return 0;
    const int64_t number = strtol(dot + 1, NULL, 10);
    memmove(dot, end, strlen(end) + 1);
    return number;
}

/* KubeRay keeps a rotated x.out as x.rotated.TIME-INODE.out. */
static int64_t cut_kuberay_rotation(char *file)
{
    char *mark = strstr(file, ".rotated.");
    if (!mark || !fits(".rotated.[0-9]*-[0-9]*", mark))
        return 0;
    const char *time = mark + strlen(".rotated."), *rest = time + strspn(time, DIGITS "-");
    const int64_t written = strtoll(time, NULL, 10);
    memmove(mark, rest, strlen(rest) + 1);
    return INT64_MAX / 2 - MIN(written, INT64_MAX / 2 - INT32_MAX);
}

static const char *find_worker_id(const char *file)
{
    for (const char *dash = file; (dash = strchr(dash, '-')); dash++)
        if (strspn(dash + 1, HEX_DIGITS) == WORKER_DIGITS)
            return dash + 1;
    return NULL;
}

bool log_name_parse(const char *path, enum log_scope scope, struct log_name *name,
                    struct arena *arena)
{
    const size_t size = strlen(path);
    if (size > MAX_FILE_SIZE || !text_is_clean(path, size))
        return false;
    /* Ray moves the files of dead workers there when it has too many open. */
    char *file = arena_string(arena, text_starts_with(path, "old/") ? path + strlen("old/") : path);
    *name = (struct log_name){file, .is_gzipped = fits("*.gz", file)};
    if (name->is_gzipped)
        *strrchr(file, '.') = '\0';
    name->age = cut_kuberay_rotation(file);
    name->age += cut_number(file, rotates_inside(file) ? ".log" : "");

    for (size_t i = 0; i < COUNT(sources); i++) {
        if (!fits(sources[i].pattern, file))
            continue;
        name->source = sources[i].source;
        name->is_on_each_node = !sources[i].is_unique && !find_worker_id(file);
        break;
    }
    return name->source &&
           (scope == LOGS_NONE ? text_equal(name->source, "train_worker")
                               : scope == LOGS_ALL || !text_equal(name->source, "system"));
}

bool log_name_may_be_folder(const char *path, enum log_scope scope)
{
    return scope == LOGS_ALL ? !text_equal(path, "export_events")
                             : text_lists(scope == LOGS_APP ? "old train ray-data" : "train", path);
}

const char *log_name_rotated(const char *file, int rotations, struct arena *arena)
{
    const char *rest = rotates_inside(file) ? ".log" : "";
    return arena_printf(arena, "%.*s.%d%s", (int)(strlen(file) - strlen(rest)), file, rotations,
                        rest);
}

const char *log_name_id(const struct log_name *name, const struct log_origin *origin,
                        struct arena *arena)
{
    return log_id(origin->cluster, name->is_on_each_node && origin->node_id ? origin->node_id : "",
                  name->file, arena);
}

/* Null unless `text` starts with just so many digits. Ray writes "none" as all ones. */
static struct value read_id(const char *text, size_t digits, struct arena *arena)
{
    const bool is_id = text && strspn(text, HEX_DIGITS) == digits && strspn(text, "f") < digits;
    return is_id ? value_text_copy(arena, text, digits) : value_null();
}

/* As in worker-WORKER-JOB-PID.out and python-core-worker-WORKER_PID.log. */
static void read_process(const char *file, struct value *values, struct arena *arena)
{
    const char *at = find_worker_id(file);
    if (!at)
        return;
    values[LOG_WORKER_ID] = read_id(at, WORKER_DIGITS, arena);
    at += WORKER_DIGITS;
    if (*at == '-' && strspn(at + 1, HEX_DIGITS) == JOB_DIGITS && at[1 + JOB_DIGITS] == '-') {
        values[LOG_JOB_ID] = read_id(at + 1, JOB_DIGITS, arena);
        at += 1 + JOB_DIGITS;
    }
    const long pid = fits("[-_][0-9]*", at) ? strtol(at + 1, NULL, 10) : 0;
    if (pid > 0 && pid <= INT32_MAX)
        values[LOG_PID] = value_int(pid);
}

struct report log_name_report(const struct log_name *name, const struct log_origin *origin,
                              struct arena *arena)
{
    struct report log =
        report_new(&log_kind, origin->cluster, log_name_id(name, origin, arena), 0, arena);
    log.values[LOG_FILE] = value_text(name->file);
    log.values[LOG_SOURCE] = value_text(name->source);
    log.values[LOG_STREAM] = value_text(fits("*.out", name->file)   ? "stdout"
                                        : fits("*.err", name->file) ? "stderr"
                                                                    : NULL);
    if (!origin->has_more_nodes)
        log.values[LOG_NODE_ID] = read_id(origin->node_id, NODE_DIGITS, arena);
    if (!text_equal(name->source, "driver"))
        read_process(name->file, log.values, arena);
    return log;
}

void log_report_first_line(struct report *log, const char *text, size_t size, struct arena *arena)
{
    static const struct {
        const char *key;
        field_id field;
        int64_t limit; /* an id's digits, or the greatest number */
    } ids[] = {{"node_id", LOG_NODE_ID, NODE_DIGITS},
               {"actor_id", LOG_ACTOR_ID, ACTOR_DIGITS},
               {"job_id", LOG_JOB_ID, JOB_DIGITS},
               {"worker_id", LOG_WORKER_ID, WORKER_DIGITS}},
      numbers[] = {{"process", LOG_PID, INT32_MAX},
                   {"world_rank", LOG_WORLD_RANK, INT32_MAX},
                   {"timestamp_ns", FIELD_START_TIME, TIME_MAX}};
    struct value *values = log->values;
    const char *end = size ? memchr(text, '\n', size) : NULL;
    if (!end || !text_starts_with(values[LOG_SOURCE].text, "train_"))
        return;
    json_auto_t *line =
        json_parse(text, (size_t)(end - text), JSON_PYTHON_NUMBERS, &(struct error){0});
    for (size_t i = 0; i < COUNT(ids); i++)
        values[ids[i].field] = value_or(
            read_id(json_string_value(json_member(line, ids[i].key)), (size_t)ids[i].limit, arena),
            values[ids[i].field]);
    for (size_t i = 0; i < COUNT(numbers); i++) {
        const json_t *member = json_member(line, numbers[i].key);
        const int64_t number = json_is_integer(member) ? json_integer_value(member) : -1;
        if (number >= 0 && number <= numbers[i].limit)
            values[numbers[i].field] = value_int(number);
    }
}
