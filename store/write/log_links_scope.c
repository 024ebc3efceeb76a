#include "store/write/log_links_scope.h"

#include "store/model/kinds.h"
#include "store/model/logs/links.h"

static void enlist(struct link_scope *scope, const char *cluster, const char *id)
{
    struct arena *arena = &scope->arena;
    const char *key = arena_printf(arena, "%s/%s", id, cluster);
    struct record_name *name = ARENA_NEW(arena, struct record_name, 1);
    *name = (struct record_name){&log_kind, key + strlen(id) + 1, arena_string(arena, id)};
    map_entry(&scope->logs, arena, key, strlen(key))->value = name;
}

struct link_change {
    struct link_scope *scope;
    int64_t cluster;
    const struct record *before, *after;
};

static bool changed(const struct link_change *change, field_id field)
{
    return !value_equal(change->before->values[field], change->after->values[field]);
}

static void add_key(const struct link_change *change, enum log_route route, struct value text,
                    int64_t number, int64_t time)
{
    struct link_scope *scope = change->scope;
    if (text.size)
        ARENA_PUSH(&scope->arena, scope->keys[route].items, scope->keys[route].count) =
            (struct lookup_key){change->cluster, value_copy(&scope->arena, text), number, time};
}

/* An end bears only on the logs that began after it, which spares those of every rank. */
static void note_pid(const struct link_change *change, field_id node, field_id pid, bool says_more)
{
    const struct value *old = change->before->values, *now = change->after->values;
    const struct value never = value_int(TIME_MAX);
    if (!value_is_set(now[pid]))
        return;
    if (says_more || changed(change, node) || changed(change, pid) ||
        change->before->sort_time != change->after->sort_time)
        add_key(change, LOGS_BY_PID, now[node], now[pid].integer, 0);
    else if (changed(change, FIELD_END_TIME))
        add_key(change, LOGS_BY_PID, now[node], now[pid].integer,
                MIN(value_or(old[FIELD_END_TIME], never).integer,
                    value_or(now[FIELD_END_TIME], never).integer));
}

/* Train names its logs "...-WORKERID.log". */
static struct value process_in(struct value path)
{
    enum { ID_SIZE = 56, FROM_END = ID_SIZE + sizeof ".log" - 1 };
    if (path.size < FROM_END)
        return value_null();
    return (struct value){VALUE_TEXT, ID_SIZE, .text = path.text + path.size - FROM_END};
}

static void note_worker(const struct link_change *change)
{
    const struct value *worker = change->after->values;
    const bool says_more = changed(change, WORKER_RUN_ID) || changed(change, WORKER_ACTOR_ID) ||
                           changed(change, WORKER_NODE_ID) || changed(change, WORKER_PID) ||
                           changed(change, WORKER_LOG_FILE_PATH) ||
                           change->before->sort_time != change->after->sort_time;
    note_pid(change, WORKER_NODE_ID, WORKER_PID, says_more);
    if (!says_more)
        return;
    add_key(change, LOGS_BY_PROCESS, process_in(worker[WORKER_LOG_FILE_PATH]), 0, 0);
    add_key(change, LOGS_BY_ACTOR, worker[WORKER_ACTOR_ID], 0, 0);
    add_key(change, LOGS_BY_RANK, worker[WORKER_ATTEMPT_ID], worker[WORKER_WORLD_RANK].integer, 0);
}

static void note_run(const struct link_change *change)
{
    const struct value *run = change->after->values;
    if (changed(change, RUN_JOB_ID))
        add_key(change, LOGS_BY_RUN, run[FIELD_ID], 0, 0);
    if (changed(change, RUN_CONTROLLER_ACTOR_ID) || changed(change, RUN_CONTROLLER_LOG_FILE_PATH) ||
        change->before->sort_time != change->after->sort_time) {
        add_key(change, LOGS_BY_PROCESS, process_in(run[RUN_CONTROLLER_LOG_FILE_PATH]), 0, 0);
        add_key(change, LOGS_BY_ACTOR, run[RUN_CONTROLLER_ACTOR_ID], 0, 0);
    }
}

static void note_actor(const struct link_change *change)
{
    const bool says_more = changed(change, ACTOR_WORKER_ID) || changed(change, ACTOR_JOB_ID) ||
                           changed(change, ACTOR_NODE_ID);
    note_pid(change, ACTOR_NODE_ID, ACTOR_PID, says_more);
    if (says_more)
        add_key(change, LOGS_BY_PROCESS, change->after->values[ACTOR_WORKER_ID], 0, 0);
}

static void note_process(const struct link_change *change)
{
    if (changed(change, PROCESS_NODE_ID))
        add_key(change, LOGS_BY_PROCESS, change->after->values[FIELD_ID], 0, 0);
}

static void note_job(const struct link_change *change)
{
    if (changed(change, JOB_JOB_ID) || changed(change, JOB_DRIVER_NODE_ID))
        add_key(change, LOGS_BY_SUBMISSION, change->after->values[FIELD_ID], 0, 0);
}

static void note_log(const struct link_change *change)
{
    if (log_links_are_stale(change->before, change->after))
        enlist(change->scope, record_cluster(change->after), record_id(change->after));
}

void link_scope_note_change(struct link_scope *scope, const struct entry *entry,
                            const struct record *before)
{
    static const struct {
        const struct kind *kind;
        void (*note)(const struct link_change *);
    } sources[] = {
        {&log_kind, note_log}, {&worker_kind, note_worker}, {&actor_kind, note_actor},
        {&run_kind, note_run}, {&job_kind, note_job},       {&process_kind, note_process},
    };
    for (size_t i = 0; i < COUNT(sources) && entry->key.serial; i++)
        if (sources[i].kind == entry->record.kind)
            sources[i].note(
                &(struct link_change){scope, entry->key.cluster, before, &entry->record});
}

#define SELECT_LOGS "SELECT t.id, " SQL_CLUSTER_ID LOOKUP_IN("logs")

static const char *const routes[] = {
    [LOGS_BY_PROCESS] = SELECT_LOGS LOOKUP_ABRIDGED("worker_id"),
    [LOGS_BY_PID] = SELECT_LOGS "t.pid = k.number AND " SQL_UNINDEXED "t.start_time >= k.time AND "
                                "t.node_id = k.text",
    [LOGS_BY_ACTOR] = SELECT_LOGS LOOKUP_ABRIDGED("actor_id"),
    [LOGS_BY_RANK] = SELECT_LOGS "t.attempt_id = k.text AND t.world_rank = k.number",
    [LOGS_BY_RUN] = SELECT_LOGS "t.run_id = k.text AND (t.job_id IS NULL OR t.worker_id IS NULL)",
    [LOGS_BY_SUBMISSION] = SELECT_LOGS LOOKUP_IN_CLUSTER("submission_id"),
};

/* One question for each cluster is all that a cluster without logs pays. */
static bool drop_keys_without_logs(struct link_scope *scope, struct db *db, struct error *err)
{
    static const char sql[] = "SELECT 1 FROM logs WHERE cluster = ?1 LIMIT 1";
    struct map clusters = {0};
    for (size_t route = 0; route < LOG_ROUTE_COUNT; route++) {
        struct lookup_key *keys = scope->keys[route].items;
        size_t kept = 0;
        for (size_t i = 0; i < scope->keys[route].count; i++) {
            struct map_entry *has_logs =
                map_entry(&clusters, &scope->arena, &keys[i].cluster, sizeof keys[i].cluster);
            if (!has_logs->value) {
                has_logs->value = ARENA_NEW(&scope->arena, int64_t, 1);
                if (!db_get_int(db, sql, ARGS(value_int(keys[i].cluster)), has_logs->value, err))
                    return false;
            }
            if (*(int64_t *)has_logs->value)
                keys[kept++] = keys[i];
        }
        scope->keys[route].count = kept;
    }
    return true;
}

bool link_scope_find_logs(struct link_scope *scope, struct workset *set, struct error *err)
{
    if (!drop_keys_without_logs(scope, set->db, err))
        return false;
    for (size_t route = 0; route < LOG_ROUTE_COUNT; route++) {
        const size_t count = scope->keys[route].count;
        for (size_t i = 0; i < count; i += KEYS_PER_LOOKUP) {
            SCOPED(stmt) row = lookup_start(set->db, &set->sql, scope->keys[route].items + i,
                                            MIN(count - i, KEYS_PER_LOOKUP), routes[route]);
            while (stmt_next(&row))
                enlist(scope, stmt_value(&row, 1).text, stmt_value(&row, 0).text);
            if (!stmt_finish(&row, err))
                return false;
        }
    }
    return true;
}

void link_scope_release(struct link_scope *scope)
{
    arena_release(&scope->arena);
    *scope = (struct link_scope){0};
}
