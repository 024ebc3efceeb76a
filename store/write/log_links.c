#include "store/write/log_links.h"

#include "store/model/kinds.h"
#include "store/model/logs/links.h"

/* Records that may have a claim on a log. */
struct claimants {
    field_id key, number; /* the log's fields that find them */
    field_id needs;       /* another that it must have */
    field_id unless;      /* it does not ask them once it has this */
    const char *select;   /* each column after the first is named as the log's field */
};

#define CLAIM "SELECT k.place, t.id, t.sort_time AS start_time, t.end_time, "
#define WORKER CLAIM "t.run_id, t.attempt_id, t.world_rank, t.actor_id, t.node_id, t.pid"
#define CONTROLLER CLAIM "t.id AS run_id, t.controller_actor_id AS actor_id" LOOKUP_IN("runs")
#define ACTOR CLAIM "t.id AS actor_id, t.job_id, t.node_id, t.worker_id" LOOKUP_IN("actors")
/* A path ends in its process's id and ".log". The index has the start of that id. */
#define PROCESS_IN(path, size) "substr(t." path ", length(t." path ") - 59, " #size ")"
#define NAMES_PROCESS(path)                                                                      \
    "t." path " IS NOT NULL AND " PROCESS_IN(path, 8) " = substr(k.text, 1, 8) AND " PROCESS_IN( \
        path, 56) " = k.text"
#define HAS_PID "t.pid = k.number AND " LOOKUP_ABRIDGED("node_id")

/* In order: what one gives may find the next. */
static const struct claimants all_claimants[] = {
    {LOG_SUBMISSION_ID, .select = CLAIM "t.job_id, t.driver_node_id AS node_id" LOOKUP_IN("jobs")
                            LOOKUP_IN_CLUSTER("id")},
    {LOG_ATTEMPT_ID, LOG_WORLD_RANK,
     .select = WORKER LOOKUP_IN("workers") "t.id = k.text || '.' || CAST(k.number AS TEXT)"},

    /* A Ray process hosts one actor at most, and ends with it. */
    {LOG_WORKER_ID, .select = WORKER LOOKUP_IN("workers") NAMES_PROCESS("log_file_path")},
    {LOG_WORKER_ID, .unless = LOG_RUN_ID,
     .select = CONTROLLER NAMES_PROCESS("controller_log_file_path")},
    {LOG_WORKER_ID, .unless = LOG_ATTEMPT_ID, .select = ACTOR LOOKUP_ABRIDGED("worker_id")},
    {LOG_WORKER_ID, .unless = LOG_NODE_ID,
     .select = CLAIM "t.node_id" LOOKUP_IN("processes") "t.id = k.text"},
    {LOG_NODE_ID, LOG_PID, LOG_WORKER_ID, .unless = LOG_ACTOR_ID, .select = ACTOR HAS_PID},

    {LOG_ACTOR_ID, .unless = LOG_RUN_ID,
     .select = WORKER LOOKUP_IN("workers") LOOKUP_ABRIDGED("actor_id")},
    {LOG_ACTOR_ID, .unless = LOG_RUN_ID, .select = CONTROLLER "t.controller_actor_id = k.text"},
    /* An actor's id ends in its job's. */
    {LOG_NODE_ID, LOG_PID, LOG_WORKER_ID, .unless = LOG_RUN_ID,
     .select =
         WORKER ", NULLIF(substr(t.actor_id, 25), '') AS job_id" LOOKUP_IN("workers") HAS_PID},
    {LOG_RUN_ID, .unless = LOG_JOB_ID,
     .select = CLAIM "t.job_id" LOOKUP_IN("runs") "t.id = k.text"},
};

struct tied_log {
    struct entry *entry;
    struct log_links links;
    struct claim *claims; /* of the claimants that are being asked */
    size_t claim_count;
};

static bool is_asked(const struct claimants *claimants, const struct value *log)
{
    return log[claimants->key].size &&
           (!claimants->number || value_is_set(log[claimants->number])) &&
           (!claimants->needs || value_is_set(log[claimants->needs])) &&
           (!claimants->unless || !value_is_set(log[claimants->unless]));
}

static struct claim read_claim(struct stmt *row, struct arena *arena)
{
    struct claim claim = {0};
    const char *name;
    field_id field;
    for (int column = 1; (name = stmt_column_name(row, column)); column++) {
        const struct value value = stmt_value(row, column);
        if (kind_field(&log_kind, name, &field) && (value.type != VALUE_TEXT || value.size))
            claim.values[field] = value_copy(arena, value);
    }
    return claim;
}

static bool ask(struct workset *set, const struct claimants *claimants, struct tied_log *logs,
                size_t log_count, struct arena *arena, struct error *err)
{
    struct lookup_key keys[KEYS_PER_LOOKUP];
    struct tied_log *askers[KEYS_PER_LOOKUP];
    size_t count = 0;
    for (struct tied_log *log = logs; log < logs + log_count; log++) {
        const struct value *values = log->links.values;
        log->claims = NULL;
        log->claim_count = 0;
        if (is_asked(claimants, values)) {
            askers[count] = log;
            keys[count++] =
                (struct lookup_key){log->entry->key.cluster, values[claimants->key],
                                    claimants->number ? values[claimants->number].integer : 0};
        }
    }
    if (!count)
        return true;
    SCOPED(stmt) row = lookup_start(set->db, &set->sql, keys, count, claimants->select);
    while (stmt_next(&row)) {
        struct tied_log *log = askers[stmt_value(&row, 0).integer];
        ARENA_PUSH(arena, log->claims, log->claim_count) = read_claim(&row, arena);
    }
    for (size_t i = 0; i < count; i++) {
        struct tied_log *log = askers[i];
        if (claimants->number == LOG_PID)
            log_links_guess(&log->links, log->claims, log->claim_count);
        else
            log_links_take(&log->links, log->claims, log->claim_count);
    }
    return stmt_finish(&row, err);
}

static bool save(struct workset *set, const struct tied_log *log, bool *changed, struct error *err)
{
    struct entry *entry = log->entry;
    const struct report report = log_links_report(&log->links, &set->arena);
    entry->unfolded |= history_add(&entry->record.history, &report, &set->arena);
    if (values_equal(workset_record(set, entry)->values, entry->stored.values, LOG_FIELD_COUNT))
        return true;
    *changed = true;
    return workset_save(set, entry, err);
}

bool log_links_step(struct workset *set, const struct map_entry **next, bool *changed,
                    struct error *err)
{
    SCOPED(arena) arena = {0};
    struct record_name names[KEYS_PER_LOOKUP] = {0};
    size_t name_count = 0, count = 0;
    for (; *next && name_count < COUNT(names); *next = (*next)->next)
        names[name_count++] = *(const struct record_name *)(*next)->value;
    if (!workset_fetch(set, names, name_count, err))
        return false;

    struct tied_log *logs = ARENA_NEW(&arena, struct tied_log, name_count);
    for (size_t i = 0; i < name_count; i++) {
        struct entry *entry;
        if (!workset_get(set, &log_kind, names[i].cluster, names[i].id, &entry, err))
            return false;
        if (workset_record(set, entry) && entry->record.history.merged)
            logs[count++] = (struct tied_log){entry, log_links_start(&entry->record)};
    }
    for (size_t i = 0; i < COUNT(all_claimants); i++)
        if (!ask(set, &all_claimants[i], logs, count, &arena, err))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!save(set, &logs[i], changed, err))
            return false;
    return true;
}
