#include "server/ingest/snapshot_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/events/progress_events.h"
#include "api/json/json.h"
#include "api/trainers/checkpoint_snapshot.h"
#include "server/ingest/files.h"
#include "server/ingest/log_files.h"
#include "store/base/timestamp.h"

#define ZONE_STEP (15 * MINUTE)
#define FARTHEST_ZONE (14 * HOUR)

/* Between the clocks of the storage and of Ray. */
#define CLOCK_SKEW MINUTE

/* A run that has the folder's name. Runs that resume one another share a folder. */
struct named_run {
    const json_t *record;
    int64_t start, end;
};

struct stored_snapshot {
    struct snapshot_file *file;
    const char *folder;
    int64_t written;
    struct checkpoint_snapshot snapshot;
    json_t *records;
    struct named_run *runs; /* newest first */
    size_t run_count;
    struct arena arena;
};

static void stored_snapshot_release(struct stored_snapshot *stored)
{
    json_decref(stored->records);
    arena_release(&stored->arena);
}

static bool read_snapshot(struct stored_snapshot *stored, struct error *err)
{
    const char *path = stored->file->path;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_set(err, ERROR_SYSTEM, "%s", strerror(errno));
    struct stat status;
    stored->written = fstat(descriptor, &status) == 0 ? log_file_time(&status) : time_now();
    stored->folder = arena_copy(&stored->arena, path, (size_t)(file_name_of(path) - 1 - path));
    SCOPED(input) input = {0};
    input_open_file(&input, descriptor);
    close(descriptor);
    return checkpoint_snapshot_read(input.plain, &stored->snapshot, &stored->arena, err);
}

static bool is_of_own_cluster(const struct sink *sink, const json_t *run)
{
    const char *cluster = json_member_text(run, "cluster");
    return map_find(&sink->clusters, cluster, strlen(cluster));
}

static bool find_runs(struct stored_snapshot *stored, struct sink *sink, struct error *err)
{
    const struct pair filters[] = {{"name", file_name_of(stored->folder)},
                                   {"cluster", stored->file->cluster}};
    if (!sink_select(sink, "/api/v1/runs", SLICE(filters), &stored->records, err))
        return false;
    size_t index;
    const json_t *record;
    json_array_foreach (stored->records, index, record) {
        struct named_run run = {record};
        /* An inferred end is only the last that was heard of it. */
        if (json_member(record, "inferred") ||
            !time_parse(json_member_text(record, "end_time"), &run.end))
            run.end = time_now() + CLOCK_SKEW;
        if (time_parse(json_member_text(record, "start_time"), &run.start) &&
            run.start <= stored->written + CLOCK_SKEW && json_member(record, "controller_actor_id"))
            ARENA_PUSH(&stored->arena, stored->runs, stored->run_count) = run;
    }
    return true;
}

/* Where runs overlap, one of a cluster that came with the snapshot is the likelier. */
static const struct named_run *run_at(const struct stored_snapshot *stored, const struct sink *sink,
                                      int64_t time)
{
    const struct named_run *found = NULL;
    for (size_t i = 0; i < stored->run_count; i++) {
        const struct named_run *run = &stored->runs[i];
        if (run->start <= time && time <= run->end &&
            (!found ||
             (is_of_own_cluster(sink, run->record) && !is_of_own_cluster(sink, found->record))))
            found = run;
    }
    return found;
}

/* What to add to the times in names. Ray writes the snapshot just after its latest checkpoint, so
 * the file's time tells, unless it is a copy. Then it is the nearest to UTC that fits a run. */
static int64_t guess_zone(const struct stored_snapshot *stored, const struct sink *sink)
{
    const int64_t named = stored->snapshot.items[stored->snapshot.count - 1].named_time;
    const int64_t by_file = (stored->written - named) / ZONE_STEP * ZONE_STEP;
    for (int64_t zone = by_file - ZONE_STEP; zone <= by_file + ZONE_STEP; zone += ZONE_STEP)
        if (llabs(zone) <= FARTHEST_ZONE && llabs(stored->written - named - zone) < CLOCK_SKEW &&
            run_at(stored, sink, named + zone))
            return zone;
    for (int64_t zone = 0; zone <= FARTHEST_ZONE; zone = zone > 0 ? -zone : ZONE_STEP - zone)
        if (run_at(stored, sink, named + zone))
            return zone;
    return 0;
}

/* A checkpoint that the user named has only its folder's time. If that is a copy's, it is put at
 * the start of the newest run, where it is not taken to have saved any work. */
static int64_t guess_time(struct stored_snapshot *stored, size_t index, int64_t zone)
{
    const struct kept_checkpoint *kept = &stored->snapshot.items[index];
    if (kept->named_time)
        return kept->named_time + zone;
    struct stat status;
    const char *path = arena_printf(&stored->arena, "%s/%s", stored->folder, kept->folder);
    const int64_t time = stat(path, &status) == 0 ? log_file_time(&status) : stored->written;
    return time > stored->runs->end ? stored->runs->start + (int64_t)index : time;
}

/* Where the run has its folder. What we read may be a copy, or be mounted elsewhere. */
static const char *find_storage(struct stored_snapshot *stored, const json_t *run,
                                const json_t *known)
{
    struct arena *arena = &stored->arena;
    const char *name = file_name_of(stored->folder);
    const char *inside = arena_printf(arena, "/%s/", name);
    const char *path = json_member_text(json_array_get(known, 0), "path"), *last = NULL;
    for (const char *at = path; (at = strstr(at, inside)); at++)
        last = at;
    if (last)
        return arena_printf(arena, "%.*s/%s", (int)(last - path), path, name);
    const char *set = json_member_text(json_member(json_member(run, "run_settings"), "run_config"),
                                       "storage_path");
    const char *slash = strrchr(set, '/');
    if (slash && (*set == '/' || strstr(set, "://")))
        return arena_printf(arena, "%s%s%s", set, slash[1] ? "/" : "", name);
    return stored->folder;
}

static bool send_those_of(const struct named_run *run, struct stored_snapshot *stored,
                          const int64_t *times, struct sink *sink, struct error *err)
{
    struct arena *arena = &stored->arena;
    const struct reporter reporter = {json_member_text(run->record, "cluster"),
                                      json_member_text(run->record, "id")};
    const struct pair filters[] = {{"cluster", reporter.cluster}, {"run_id", reporter.run_id}};
    json_auto_t *known = NULL;
    if (!sink_select(sink, "/api/v1/checkpoints", SLICE(filters), &known, err))
        return false;
    struct map paths = {0};
    for (size_t i = 0; i < json_array_size(known); i++) {
        const char *path = json_member_text(json_array_get(known, i), "path");
        map_entry(&paths, arena, path, strlen(path));
    }
    const char *storage = find_storage(stored, run->record, known);
    SCOPED(batch) batch = {0};
    for (size_t i = 0; i < stored->snapshot.count; i++) {
        const struct kept_checkpoint *kept = &stored->snapshot.items[i];
        const char *path = arena_printf(arena, "%s/%s", storage, kept->folder);
        path = text_fit_to_store(path, strlen(path), arena);
        if (run_at(stored, sink, times[i]) != run || map_find(&paths, path, strlen(path)))
            continue;
        batch_add_checkpoint(&batch, &reporter,
                             &(struct checkpoint){path, kept->step, times[i],
                                                  metrics_to_json(&kept->metrics, arena),
                                                  CHECKPOINT_LISTED});
        stored->file->sent_count++;
    }
    SCOPED(buffer) events = {0};
    progress_events_write(&batch, &events);
    /* The sender's name is for its own clusters, and this may be another's. */
    const struct sender sender = sink->sender;
    sink->sender = (struct sender){0};
    const bool ok = sink_add_lines(sink, &events, err);
    sink->sender = sender;
    return ok;
}

bool snapshot_file_send(struct snapshot_file *file, struct sink *sink, struct error *err)
{
    SCOPED(stored_snapshot) stored = {file};
    if (!read_snapshot(&stored, &file->problem) || !stored.snapshot.count)
        return true;
    if (!find_runs(&stored, sink, err))
        return false;
    file->lacks_run = true;
    if (!stored.run_count)
        return true;

    const int64_t zone = guess_zone(&stored, sink);
    int64_t *times = ARENA_NEW(&stored.arena, int64_t, stored.snapshot.count);
    bool *has_any = ARENA_NEW(&stored.arena, bool, stored.run_count);
    for (size_t i = 0; i < stored.snapshot.count; i++) {
        times[i] = guess_time(&stored, i, zone);
        const struct named_run *run = run_at(&stored, sink, times[i]);
        if (run)
            has_any[run - stored.runs] = true;
        file->lacks_run &= !run;
    }
    for (size_t i = 0; i < stored.run_count; i++)
        if (has_any[i] && !send_those_of(&stored.runs[i], &stored, times, sink, err))
            return false;
    return true;
}
