#include "store/diagnosis/diagnoser.h"

#include "store/base/log.h"
#include "store/base/timestamp.h"
#include "store/diagnosis/evidence.h"
#include "store/model/kinds.h"
#include "store/write/txn_private.h"

enum { FAILURES_PER_STEP = 64, SERIALS_PER_STEP = 4096 };

/* While evidence keeps coming, one failure takes no more than a fifth of the time. */
enum { REST_PER_WORK = 4 };

#define STEP_TIME (100 * MILLISECOND)
#define RETRY_AFTER MINUTE

/* A run's diagnosis rests on its last attempt's, and a job's on its last run's or dataset's. */
static const struct kind *const failing_kinds[] = {&attempt_kind, &run_kind, &dataset_kind,
                                                   &job_kind, &trial_kind};

struct diagnosis_task {
    struct record_name name;
    int64_t serial;       /* of its row, if it is outdated */
    int64_t revision;     /* in the queue; 0 if it was not taken from there */
    int64_t rest;         /* before it is diagnosed again */
    bool is_put_off;      /* its evidence could not be read */
    struct value *values; /* NULL if there is nothing to diagnose any more */
};

struct diagnosis_step {
    struct diagnosis_task *tasks;
    size_t count;
    struct arena arena;
};

static void diagnosis_step_release(struct diagnosis_step *step)
{
    arena_release(&step->arena);
}

static void fill_in(const struct kind *kind, struct value *values,
                    const struct diagnosis *diagnosis)
{
    struct value *failure = values + kind->failure_field,
                 *diagnosed = values + kind->diagnosis_field;
    failure[FAILURE_JSON] = value_text(diagnosis->json);
    failure[FAILURE_CAUSE] = value_text(diagnosis->cause);
    failure[FAILURE_SIGNATURE] = value_text(diagnosis->signature);
    diagnosed[DIAGNOSED_CATEGORY] = value_text(diagnosis->category);
    diagnosed[DIAGNOSED_BLAME] = value_text(diagnosis->blame);
    if (kind->culprit_field && diagnosis->worker) {
        values[kind->culprit_field + CULPRIT_NODE_ID] = diagnosis->worker->values[WORKER_NODE_ID];
        values[kind->culprit_field + CULPRIT_NODE_IP] = diagnosis->worker->values[WORKER_NODE_IP];
    }
}

static bool awaits_diagnosis(const struct record *record)
{
    return record && value_is_set(record_failure(record, FAILURE_JSON)) &&
           !value_is_set(record_diagnosed(record, DIAGNOSED_CATEGORY));
}

static bool work_on(const struct diagnoser *diagnoser, struct db *db, struct diagnosis_task *task,
                    struct arena *arena, struct error *err)
{
    SCOPED(arena) scratch = {0};
    const struct kind *kind = task->name.kind;
    const struct record *record;
    struct gathered_evidence evidence;
    if (!select_exactly(db, kind, task->name.cluster, task->name.id, &record, &scratch, err))
        return err->kind == ERROR_DAMAGED;
    if (!record || !value_is_set(record_failure(record, FAILURE_JSON)))
        return true;
    if (!evidence_gather(db, record, &evidence, &scratch, err))
        return false;
    /* Their diagnoses queue this one again. */
    if (awaits_diagnosis(evidence.found.last_attempt) ||
        awaits_diagnosis(evidence.found.failed_run))
        return true;

    struct value *values = ARENA_NEW(arena, struct value, kind->field_count);
    struct value *diagnosed = values + kind->diagnosis_field;
    /* Retention may take the logs first, and what they showed stands. */
    if (evidence.size < record_diagnosed(record, DIAGNOSED_EVIDENCE).integer) {
        diagnosed_copy(kind, values, record->values);
    } else {
        const struct diagnosis diagnosis = diagnose(diagnoser->rules, &evidence.found, &scratch);
        fill_in(kind, values, &diagnosis);
        diagnosed[DIAGNOSED_BASIS] = diagnosed_basis(record);
        diagnosed[DIAGNOSED_EVIDENCE] = value_int(evidence.size);
    }
    diagnosed[DIAGNOSED_RULES] = value_int(rulebook_version(diagnoser->rules));
    for (field_id i = 0; i < kind->field_count; i++)
        values[i] = value_copy(arena, values[i]);
    task->values = values;
    return true;
}

/* It leaves out the tasks that it has no time for, and those after one that spoils the snapshot. */
static void work_on_step(const struct diagnoser *diagnoser, struct db *db,
                         struct diagnosis_step *step)
{
    const int64_t deadline = time_monotonic() + STEP_TIME;
    for (size_t i = 0; i < step->count; i++) {
        struct diagnosis_task *task = &step->tasks[i];
        const int64_t started = time_monotonic();
        struct error err;
        task->is_put_off = !work_on(diagnoser, db, task, &step->arena, &err);
        task->rest = task->is_put_off ? RETRY_AFTER : REST_PER_WORK * (time_monotonic() - started);
        if (task->is_put_off)
            log_warning("cannot diagnose %s %.100s: %s", task->name.kind->singular, task->name.id,
                        err.message);
        if (task->is_put_off || time_monotonic() > deadline)
            step->count = i + 1;
    }
}

/* One that has had more evidence meanwhile stays. */
static bool take_out_of_queue(struct txn *txn, const struct diagnosis_task *task, struct error *err)
{
#define ITS_ROW " WHERE kind = ?1 AND cluster = ?2 AND id = ?3"
    const struct value kind = value_text(task->name.kind->name),
                       cluster = value_text(task->name.cluster), id = value_text(task->name.id);
    return (task->is_put_off ||
            db_run(txn->set.db, "DELETE FROM pending_diagnoses" ITS_ROW " AND revision = ?4",
                   ARGS(kind, cluster, id, value_int(task->revision)), err)) &&
           db_run(txn->set.db, "UPDATE pending_diagnoses SET due = ?4" ITS_ROW,
                  ARGS(kind, cluster, id, value_int(txn_now(txn) + task->rest)), err);
}

static bool store_result(struct txn *txn, const struct diagnosis_task *task, struct error *err)
{
    const struct record_name *name = &task->name;
    const struct record *cluster;
    struct entry *entry;
    /* Asking the working set would bring back the key of a cluster that has been deleted. */
    return select_even_if_damaged(txn->set.db, &cluster_kind, name->cluster, name->cluster,
                                  &cluster, &txn->set.arena, err) &&
           (!cluster ||
            (workset_get(&txn->set, name->kind, name->cluster, name->id, &entry, err) &&
             analysis_take_diagnosis(&txn->analysis, &txn->set, entry, task->values, err)));
}

static bool apply(void *context, struct txn *txn, struct error *err)
{
    const struct diagnosis_step *step = context;
    struct db *db;
    /* A diagnosis is saved at once, so what other writes reported must be saved before. */
    if (!txn_reader(txn, &db, err))
        return false;
    for (const struct diagnosis_task *task = step->tasks; task < step->tasks + step->count; task++)
        if ((task->revision && !take_out_of_queue(txn, task, err)) ||
            (task->values && !store_result(txn, task, err)))
            return false;
    return true;
}

static bool list_pending(struct db *db, int64_t due_by, struct diagnosis_step *step,
                         struct error *err)
{
    static const char sql[] = "SELECT kind, cluster, id, revision FROM pending_diagnoses"
                              " WHERE due <= ?1 ORDER BY due DESC LIMIT ?2";
    struct arena *arena = &step->arena;
    SCOPED(stmt) row = stmt_start(db, sql, ARGS(value_int(due_by), value_int(FAILURES_PER_STEP)));
    while (stmt_next(&row))
        ARENA_PUSH(arena, step->tasks, step->count) = (struct diagnosis_task){
            {kind_named(stmt_value(&row, 0).text), value_copy(arena, stmt_value(&row, 1)).text,
             value_copy(arena, stmt_value(&row, 2)).text},
            .revision = stmt_value(&row, 3).integer};
    return stmt_finish(&row, err);
}

bool diagnose_some_pending(const struct diagnoser *diagnoser, bool *has_more, struct error *err)
{
    struct store *store = diagnoser->store;
    SCOPED(diagnosis_step) step = {0};
    SCOPED(snapshot) snapshot = {0};
    if (!snapshot_take(&snapshot, store, err) ||
        !list_pending(snapshot.db, store_now(store), &step, err))
        return false;
    work_on_step(diagnoser, snapshot.db, &step);
    snapshot_release(&snapshot);
    *has_more = step.count > 0;
    return !step.count || store_write(store, apply, &step, err);
}

bool diagnose_all_pending(const struct diagnoser *diagnoser, struct error *err)
{
    for (bool has_more = true; has_more;)
        if (!diagnose_some_pending(diagnoser, &has_more, err))
            return false;
    return true;
}

/* Among the rows just before `before_serial`. `first_serial` is where they start. */
static bool list_outdated(struct diagnoser *diagnoser, struct db *db, int64_t *first_serial,
                          struct diagnosis_step *step, struct error *err)
{
    struct arena *arena = &step->arena;
    const struct kind *kind = failing_kinds[diagnoser->kinds_searched];
    if (!diagnoser->before_serial &&
        !db_get_int(db, arena_printf(arena, "SELECT max(serial) + 1 FROM %s", kind->name), NO_ARGS,
                    &diagnoser->before_serial, err))
        return false;
    *first_serial = MAX(diagnoser->before_serial - SERIALS_PER_STEP, 0);
    const char *sql = arena_printf(arena,
                                   "SELECT " SQL_CLUSTER_ID ", id, serial FROM %s t"
                                   " WHERE serial >= ?1 AND serial < ?2 AND failure IS NOT NULL"
                                   " AND COALESCE(diagnosis_rules, 0) <> ?3"
                                   " ORDER BY serial DESC LIMIT %d",
                                   kind->name, FAILURES_PER_STEP);
    SCOPED(stmt) row =
        stmt_start(db, sql,
                   ARGS(value_int(*first_serial), value_int(diagnoser->before_serial),
                        value_int(rulebook_version(diagnoser->rules))));
    while (stmt_next(&row))
        ARENA_PUSH(arena, step->tasks, step->count) =
            (struct diagnosis_task){{kind, value_copy(arena, stmt_value(&row, 0)).text,
                                     value_copy(arena, stmt_value(&row, 1)).text},
                                    stmt_value(&row, 2).integer};
    return stmt_finish(&row, err);
}

bool diagnose_some_outdated(struct diagnoser *diagnoser, bool *has_more, struct error *err)
{
    SCOPED(diagnosis_step) step = {0};
    SCOPED(snapshot) snapshot = {0};
    int64_t first_serial;
    *has_more = diagnoser->kinds_searched < COUNT(failing_kinds);
    if (!*has_more)
        return true;
    if (!snapshot_take(&snapshot, diagnoser->store, err) ||
        !list_outdated(diagnoser, snapshot.db, &first_serial, &step, err))
        return false;
    work_on_step(diagnoser, snapshot.db, &step);
    snapshot_release(&snapshot);
    if (step.count && !store_write(diagnoser->store, apply, &step, err))
        return false;
    diagnoser->before_serial = step.count ? step.tasks[step.count - 1].serial : first_serial;
    diagnoser->kinds_searched += !diagnoser->before_serial;
    return true;
}
