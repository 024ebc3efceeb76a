#include "store/write/analysis_scope.h"

#include "store/model/diagnosis/failure.h"
#include "store/model/kinds.h"
#include "store/query/query.h"
#include "store/write/progress_links.h"

static void enlist(struct map *list, struct workset *set, struct entry *entry)
{
    const uintptr_t address = (uintptr_t)entry;
    map_entry(list, &set->arena, &address, sizeof address)->value = entry;
}

static bool enlist_linked(struct map *list, struct workset *set, const struct kind *kind,
                          const struct record *record, field_id link, struct error *err)
{
    const char *id = record_text(record, link);
    struct entry *entry;
    if (!id)
        return true;
    if (!workset_get(set, kind, record_cluster(record), id, &entry, err))
        return false;
    enlist(list, set, entry);
    return true;
}

static bool enlist_aborted_attempts(struct analysis *analysis, struct workset *set,
                                    const struct record *run, struct error *err)
{
    const struct query query = query_children(run, &attempt_kind, ATTEMPT_RUN_ID, &set->arena);
    struct page attempts;
    if (!select_page(set->db, &query, &attempts, &set->arena, err))
        return false;
    for (size_t i = 0; i < attempts.count; i++)
        if (was_aborted(&attempts.records[i]) &&
            !enlist_linked(&analysis->attempts, set, &attempt_kind, &attempts.records[i], FIELD_ID,
                           err))
            return false;
    return true;
}

static bool enlist_runs_of_driver(struct analysis *analysis, struct workset *set,
                                  const struct record *driver, struct error *err)
{
    struct query query = query_children(driver, &run_kind, RUN_JOB_ID, &set->arena);
    query.with_damaged = true;
    struct page runs;
    if (!select_page(set->db, &query, &runs, &set->arena, err))
        return false;
    for (size_t i = 0; i < runs.count; i++)
        if (!enlist_linked(&analysis->runs, set, &run_kind, &runs.records[i], FIELD_ID, err) ||
            !enlist_aborted_attempts(analysis, set, &runs.records[i], err))
            return false;
    return true;
}

static bool enlist_runs_of_job(struct analysis *analysis, struct workset *set,
                               const struct record *job, struct error *err)
{
    struct query query = query_children(job, &driver_kind, DRIVER_JOB, &set->arena);
    query.with_damaged = true;
    struct page drivers;
    if (!select_page(set->db, &query, &drivers, &set->arena, err))
        return false;
    for (size_t i = 0; i < drivers.count; i++)
        if (!enlist_runs_of_driver(analysis, set, &drivers.records[i], err))
            return false;
    return true;
}

struct amounts *analysis_added_resources(struct analysis *analysis, struct workset *set,
                                         const struct entry *attempt)
{
    const uintptr_t address = (uintptr_t)attempt;
    struct map_entry *slot =
        map_entry(&analysis->added_resources, &set->arena, &address, sizeof address);
    if (!slot->value)
        slot->value = ARENA_NEW(&set->arena, struct amounts, 1);
    return slot->value;
}

/* The sum is kept by its changes, so that a rank that joins does not cost a read of all others. */
static bool note_resources(struct analysis *analysis, struct workset *set,
                           const struct record *before, const struct record *worker,
                           struct error *err)
{
    const char *id = record_text(worker, WORKER_ATTEMPT_ID);
    struct entry *attempt;
    if (!id || value_equal(before->values[WORKER_RESOURCES], worker->values[WORKER_RESOURCES]))
        return true;
    if (!workset_get(set, &attempt_kind, record_cluster(worker), id, &attempt, err))
        return false;
    struct amounts *added = analysis_added_resources(analysis, set, attempt);
    amounts_tally(added, before->values[WORKER_RESOURCES], -1, &set->arena);
    amounts_tally(added, worker->values[WORKER_RESOURCES], 1, &set->arena);
    return true;
}

bool analysis_note_run_of(struct analysis *analysis, struct workset *set,
                          const struct record *attempt, struct error *err)
{
    return enlist_linked(&analysis->runs, set, &run_kind, attempt, ATTEMPT_RUN_ID, err);
}

void analysis_note_run(struct analysis *analysis, struct workset *set, struct entry *run)
{
    enlist(&analysis->runs, set, run);
}

bool analysis_note_progress_of(struct analysis *analysis, struct workset *set,
                               const struct record *record, struct error *err)
{
    const char *id = record_text(record, PROGRESS_RUN_ID);
    struct entry *run;
    if (!id)
        return true;
    if (!workset_get(set, &run_kind, record_cluster(record), id, &run, err))
        return false;
    run->has_new_progress = true;
    enlist(&analysis->runs, set, run);
    return true;
}

struct record_change {
    struct analysis *analysis;
    struct workset *set;
    struct entry *entry;
    const struct record *before, *after;
};

static bool field_changed(const struct record_change *change, field_id field)
{
    return !value_equal(change->before->values[field], change->after->values[field]);
}

static bool death_changed(const struct record_change *change, field_id cause)
{
    return change->before->phase != change->after->phase || field_changed(change, cause) ||
           field_changed(change, FIELD_END_TIME);
}

static bool note_run(const struct record_change *change, struct error *err)
{
    enlist(&change->analysis->runs, change->set, change->entry);
    return !field_changed(change, RUN_JOB_ID) ||
           enlist_aborted_attempts(change->analysis, change->set, change->after, err);
}

/* The run that an attempt has left loses its hours. */
static bool note_attempt(const struct record_change *change, struct error *err)
{
    enlist(&change->analysis->attempts, change->set, change->entry);
    return analysis_note_run_of(change->analysis, change->set, change->before, err);
}

static bool note_worker(const struct record_change *change, struct error *err)
{
    if (field_changed(change, WORKER_ACTOR_ID) || field_changed(change, WORKER_RUN_ID))
        progress_note_actor(change->analysis, change->set, change->entry);
    return note_resources(change->analysis, change->set, change->before, change->after, err) &&
           enlist_linked(&change->analysis->attempts, change->set, &attempt_kind, change->after,
                         WORKER_ATTEMPT_ID, err);
}

static bool note_job(const struct record_change *change, struct error *err)
{
    const bool has_new_labels =
        field_changed(change, JOB_METADATA) ||
        (change->after->values[JOB_METADATA].size && field_changed(change, JOB_JOB_IDS));
    return (!has_new_labels && !job_was_stopped(change->after)) ||
           enlist_runs_of_job(change->analysis, change->set, change->after, err);
}

static bool note_actor(const struct record_change *change, struct error *err)
{
    if (!death_changed(change, ACTOR_DEATH_CAUSE) ||
        (!actor_died_badly(change->before) && !actor_died_badly(change->after)))
        return true;
    SCOPED(arena) arena = {0};
    const struct query query = query_children(change->after, &worker_kind, WORKER_ACTOR_ID, &arena);
    struct page workers;
    if (!select_page(change->set->db, &query, &workers, &arena, err))
        return false;
    for (size_t i = 0; i < workers.count; i++)
        if (!enlist_linked(&change->analysis->attempts, change->set, &attempt_kind,
                           &workers.records[i], WORKER_ATTEMPT_ID, err))
            return false;
    return true;
}

/* By time, and not by the node: it may have hosted thousands of attempts before. */
static bool enlist_failures_at_death(const struct record_change *change, const struct record *node,
                                     struct error *err)
{
    static const char sql[] =
        "SELECT id FROM attempts WHERE cluster = ?1 AND failure_cause IS NOT NULL"
        " AND COALESCE(end_time, 9223372036854775807) >= ?2 AND " SQL_UNINDEXED "sort_time <= ?3";
    struct workset *set = change->set;
    const struct failure_span span = failures_explained_by(node);
    struct record_name *names = NULL;
    size_t count = 0;
    if (!span.started_by)
        return true;
    SCOPED(stmt) row = stmt_start(set->db, sql,
                                  ARGS(value_int(change->entry->key.cluster),
                                       value_int(span.ended_since), value_int(span.started_by)));
    while (stmt_next(&row))
        ARENA_PUSH(&set->arena, names, count) = (struct record_name){
            &attempt_kind, record_cluster(node), value_copy(&set->arena, stmt_value(&row, 0)).text};
    if (!stmt_finish(&row, err) || !workset_fetch(set, names, count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct entry *attempt;
        if (!workset_get(set, &attempt_kind, names[i].cluster, names[i].id, &attempt, err))
            return false;
        enlist(&change->analysis->attempts, set, attempt);
    }
    return true;
}

static bool note_node(const struct record_change *change, struct error *err)
{
    return !death_changed(change, NODE_STATE_MESSAGE) ||
           (enlist_failures_at_death(change, change->before, err) &&
            enlist_failures_at_death(change, change->after, err));
}

static bool note_progress(const struct record_change *change, struct error *err)
{
    return progress_note_change(change->analysis, change->set, change->entry, change->before, err);
}

/* A feed that comes or goes decides whether a silence is a stall. Its heartbeats are left to the
 * rechecks of the runs that wait for them. */
static bool note_feed(const struct record_change *change, struct error *err)
{
    const bool is_as_before = value_is_set(change->before->values[FEED_PROGRESS_READ_TIME]) &&
                              !field_changed(change, FIELD_STATUS);
    if (is_as_before || !value_is_set(change->after->values[FEED_PROGRESS_READ_TIME]) ||
        !record_cluster(change->after))
        return true;
    struct workset *set = change->set;
    struct query query = {&run_kind, record_cluster(change->after), .with_damaged = true};
    query_where(&query, FIELD_STATUS, value_text("RUNNING"), &set->arena);
    struct page runs;
    if (!select_page(set->db, &query, &runs, &set->arena, err))
        return false;
    for (size_t i = 0; i < runs.count; i++)
        if (value_is_set(runs.records[i].values[RUN_LAST_PROGRESS_TIME]) &&
            !enlist_linked(&change->analysis->runs, set, &run_kind, &runs.records[i], FIELD_ID,
                           err))
            return false;
    return true;
}

bool analysis_note_change(struct analysis *analysis, struct workset *set, struct entry *entry,
                          const struct record *before, struct error *err)
{
    static const struct {
        const struct kind *kind;
        bool (*note)(const struct record_change *, struct error *);
    } sources[] = {
        {&run_kind, note_run},
        {&attempt_kind, note_attempt},
        {&worker_kind, note_worker},
        {&job_kind, note_job},
        {&actor_kind, note_actor},
        {&node_kind, note_node},
        {&reporter_kind, note_progress},
        {&series_kind, note_progress},
        {&checkpoint_kind, note_progress},
        {&feed_kind, note_feed},
    };
    for (size_t i = 0; i < COUNT(sources); i++)
        if (sources[i].kind == entry->record.kind)
            return sources[i].note(
                &(struct record_change){analysis, set, entry, before, &entry->record}, err);
    return true;
}
