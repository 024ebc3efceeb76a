#include "store/lines/sources.h"

#include <stdlib.h>

#include "store/base/hash.h"
#include "store/base/map.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/chunks/log_chunk.h"
#include "store/model/kinds.h"
#include "store/query/task_output.h"

enum { MAX_TASKS = 1000 };

#define LATE MINUTE

/* The files of one process that bear on each other. */
enum role { ROLE_JSON, ROLE_STDOUT, ROLE_STDERR, ROLE_SYSTEM, ROLE_COUNT };

struct process {
    size_t sources[ROLE_COUNT]; /* from 1; 0: none */
};

struct gathering {
    struct line_sources *sources;
    struct arena *arena;
    struct map processes;
    struct arena scratch;
};

static void gathering_release(struct gathering *gathering)
{
    arena_release(&gathering->scratch);
}

static bool is(const struct record *log, field_id field, const char *text)
{
    return value_equal(log->values[field], value_text(text));
}

static enum role role_of(const struct record *log)
{
    if (is(log, LOG_SOURCE, "train_worker") || is(log, LOG_SOURCE, "train_controller"))
        return ROLE_JSON;
    if (is(log, LOG_SOURCE, "worker"))
        return is(log, LOG_STREAM, "stderr") ? ROLE_STDERR : ROLE_STDOUT;
    return is(log, LOG_SOURCE, "train_system") ? ROLE_SYSTEM : ROLE_COUNT;
}

static const char *copy_of(const struct record *log, field_id field, struct arena *arena)
{
    return value_is_set(log->values[field]) ? value_copy(arena, log->values[field]).text : NULL;
}

/* At one instant, what a process logged goes before what it only wrote to stderr. */
static struct line_source source_of(const struct record *log, struct arena *arena)
{
    const struct value *values = log->values;
    const int64_t rank = value_or(values[LOG_WORLD_RANK], value_int(-1)).integer;
    return (struct line_source){
        {copy_of(log, FIELD_CLUSTER, arena), copy_of(log, FIELD_ID, arena),
         copy_of(log, LOG_RUN_ID, arena), copy_of(log, LOG_ATTEMPT_ID, arena),
         values[LOG_WORLD_RANK], values[LOG_PID]},
        .tie = MAX(MIN(rank, INT32_MAX), -1) * 2 + is(log, LOG_STREAM, "stderr"),
        .hash = (int64_t)(hash_text(hash_text(0, record_cluster(log)), record_id(log)) >> 1),
        .to = values[LOG_LINE_COUNT].integer,
        .whole_lines = values[LOG_LINE_COUNT].integer - values[LOG_ENDS_OPEN].integer,
        .first_time = values[LOG_FIRST_LINE_TIME].integer,
        .last_time = values[LOG_LAST_LINE_TIME].integer,
        .found_time = values[LOG_LAST_WRITE_TIME].integer,
    };
}

static void gather(void *context, const struct record *log, struct arena *scratch)
{
    struct gathering *gathering = context;
    struct line_sources *sources = gathering->sources;
    if (!log->values[LOG_LINE_COUNT].integer)
        return;
    const struct line_source source = source_of(log, gathering->arena);
    ARENA_PUSH(gathering->arena, sources->items, sources->count) = source;

    const enum role role = role_of(log);
    const char *worker = record_text(log, LOG_WORKER_ID);
    if (role == ROLE_COUNT || !worker)
        return;
    const uint64_t key = hash_text(hash_text(0, record_cluster(log)), worker);
    struct map_entry *entry =
        map_entry(&gathering->processes, &gathering->scratch, &key, sizeof key);
    if (!entry->value)
        entry->value = ARENA_NEW(&gathering->scratch, struct process, 1);
    size_t *chosen = &((struct process *)entry->value)->sources[role];
    if (!*chosen || source.hash < sources->items[*chosen - 1].hash)
        *chosen = sources->count;
}

/* The JSON log shows whether the files were copied or fetched after they were written. A stdout
 * that has no time but that one would then follow the process's death, so it goes first. */
static void place_undated(struct line_source *out, const struct line_source *json)
{
    if (json->found_time - json->last_time < LATE || out->first_time < json->found_time - LATE ||
        out->first_time != out->last_time || out->last_time != out->found_time)
        return;
    out->is_undated = true;
    out->first_time = out->last_time = json->first_time - 1;
}

/* Train's system log only repeats its JSON log. */
static void pair_up(struct line_source *all, const struct process *process)
{
    const size_t *chosen = process->sources;
    if (!chosen[ROLE_JSON])
        return;
    if (chosen[ROLE_STDOUT])
        place_undated(&all[chosen[ROLE_STDOUT] - 1], &all[chosen[ROLE_JSON] - 1]);
    if (chosen[ROLE_SYSTEM])
        all[chosen[ROLE_SYSTEM] - 1].to = 0;
    if (!chosen[ROLE_STDERR])
        return;
    struct line_source *json = &all[chosen[ROLE_JSON] - 1], *bare = &all[chosen[ROLE_STDERR] - 1];
    json->to = json->whole_lines; /* half of a JSON line has no message yet */
    json->counterpart = bare;
    bare->counterpart = json;
    bare->echoes = true;
    bare->first_time = MIN(bare->first_time, json->first_time - 1);
    bare->last_time = MAX(bare->last_time, json->last_time);
}

static bool select_logs(struct db *db, struct query logs, struct line_sources *sources,
                        struct arena *arena, struct error *err)
{
    SCOPED(gathering) gathering = {sources, arena};
    if (!select_each(db, logs, gather, &gathering, err))
        return false;
    for (const struct map_entry *entry = gathering.processes.first; entry; entry = entry->next)
        pair_up(sources->items, entry->value);
    return true;
}

/* How many lines end before that byte of the source; or start before it. */
static bool count_lines_before(struct db *db, struct chunk_owner log, int64_t offset,
                               bool counts_started, int64_t *count, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct chunks all;
    if (!chunks_select(db, &(struct chunk_query){log, 0, INT64_MAX}, &all, &arena, err))
        return false;
    *count = 0;
    for (const struct chunk *chunk = all.items; chunk < all.items + all.count; chunk++) {
        const int64_t inside = offset - chunk->source_offset;
        if (inside <= 0 ||
            (inside < chunk->source_size && chunk->type == CHUNK_GAP && !counts_started))
            return true;
        if (inside >= chunk->source_size || chunk->type == CHUNK_GAP) {
            *count += chunk->count;
            continue;
        }
        const struct chunk *whole;
        struct log_text text;
        if (!chunks_find(db, log, chunk->position, &whole, &arena, err) ||
            !log_chunk_read(log, whole, &text, &arena, err))
            return false;
        const size_t end = log_text_seek(&text, inside);
        for (size_t at = 0; at < end; at++)
            *count += text.bytes[at] == '\n' || (counts_started && at + 1 == end);
        break;
    }
    return true;
}

static struct query narrowed(struct query query, struct arena *arena)
{
    const struct filter *filters = query.filters;
    const size_t count = query.filter_count;
    query.filters = NULL;
    query.filter_count = 0;
    for (size_t i = 0; i < count; i++)
        query_add(&query, filters[i], arena);
    return query;
}

static bool add_task_output(struct db *db, const struct line_query *query,
                            const struct record *task, bool is_stderr, struct line_sources *sources,
                            struct arena *arena, struct error *err)
{
    struct task_output output;
    if (!select_task_output(db, task, is_stderr, &output, err))
        return false;
    const struct value start = output.start, end = output.end;
    if (!value_is_set(task->values[TASK_WORKER_ID]) || !value_is_set(start) ||
        value_equal(start, end))
        return true;
    struct query logs = narrowed(query->logs, arena);
    logs.cluster = record_cluster(task);
    query_where(&logs, LOG_WORKER_ID, task->values[TASK_WORKER_ID], arena);
    query_where(&logs, LOG_SOURCE, value_text("worker"), arena);
    query_where(&logs, LOG_STREAM, value_text(is_stderr ? "stderr" : "stdout"), arena);
    const size_t first = sources->count;
    if (!select_logs(db, logs, sources, arena, err))
        return false;
    for (size_t i = first; i < sources->count; i++) {
        struct line_source *source = &sources->items[i];
        if (!count_lines_before(db, source_owner(source), start.integer, false, &source->from,
                                err) ||
            (value_is_set(end) &&
             !count_lines_before(db, source_owner(source), end.integer, true, &source->to, err)))
            return false;
    }
    return true;
}

static int by_log_and_line(const void *first, const void *second)
{
    const struct line_source *a = first, *b = second;
    return line_place_compare(&(struct line_place){.log = a->hash, .line = a->from},
                              &(struct line_place){.log = b->hash, .line = b->from});
}

static bool select_of_tasks(struct db *db, const struct line_query *query,
                            struct line_sources *sources, struct arena *arena, struct error *err)
{
    struct query tasks = query->tasks;
    struct page page;
    tasks.limit = MAX_TASKS;
    if (!select_page(db, &tasks, &page, arena, err))
        return false;
    if (page.next)
        return error_invalid(err, "task_id: more than %d attempts of tasks match", MAX_TASKS);
    for (size_t i = 0; i < page.count; i++)
        if (!add_task_output(db, query, &page.records[i], false, sources, arena, err) ||
            !add_task_output(db, query, &page.records[i], true, sources, arena, err))
            return false;

    /* Tasks that ran at once in one process share lines. */
    if (sources->count)
        qsort(sources->items, sources->count, sizeof *sources->items, by_log_and_line);
    for (size_t i = 1; i < sources->count; i++) {
        struct line_source *source = &sources->items[i];
        if (source->hash == source[-1].hash) {
            source->from = MAX(source->from, source[-1].to);
            source->to = MAX(source->to, source->from);
        }
    }
    return true;
}

bool sources_select(struct db *db, const struct line_query *query, struct line_sources *sources,
                    struct arena *arena, struct error *err)
{
    *sources = (struct line_sources){0};
    if (!(query->tasks.kind ? select_of_tasks(db, query, sources, arena, err)
                            : select_logs(db, query->logs, sources, arena, err)))
        return false;
    struct value some_rank = value_null();
    for (size_t i = 0; i < sources->count; i++) {
        struct line_source *source = &sources->items[i];
        source->from = MAX(source->from, query->from_line);
        if (query->within && !text_equal(source->log.id, query->within))
            source->to = 0;
        some_rank = value_or(some_rank, source->log.world_rank);
        sources->has_many_ranks |=
            !value_equal(some_rank, value_or(source->log.world_rank, some_rank));
    }
    return true;
}
