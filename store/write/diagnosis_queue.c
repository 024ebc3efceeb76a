#include "store/write/diagnosis_queue.h"

#include "store/model/diagnosis/failure.h"
#include "store/model/kinds.h"

enum subject_type {
    AN_ATTEMPT,
    A_RUN,
    LAST_ATTEMPT_OF_A_RUN,
    A_JOB,
    JOB_OF_A_DRIVER,
    A_TRIAL,
    A_DATASET,
    DATASET_OF_AN_OPERATOR,
    DATASETS_OF_A_JOB,
};

#define CLUSTER_KEY "(SELECT key FROM cluster_keys WHERE id = ?1)"
#define QUEUE(kind, which)                                                               \
    "INSERT INTO pending_diagnoses (kind, cluster, id, due, revision)"                   \
    " SELECT '" kind "', ?1, id, ?3, 1 FROM " kind " WHERE " which " AND " SQL_UNINDEXED \
    "cluster = " CLUSTER_KEY " AND " SQL_UNINDEXED "failure_cause IS NOT NULL"           \
    " ON CONFLICT (kind, cluster, id) DO UPDATE SET revision = pending_diagnoses.revision + 1"

static const char *const statements[] = {
    [AN_ATTEMPT] = QUEUE("attempts", "id = ?2"),
    [A_RUN] = QUEUE("runs", "id = ?2"),
    [LAST_ATTEMPT_OF_A_RUN] =
        QUEUE("attempts", "id = (SELECT id FROM attempts WHERE run_id = ?2 AND " SQL_UNINDEXED
                          "cluster = " CLUSTER_KEY " ORDER BY " SQL_UNINDEXED
                          "sort_time DESC, id DESC LIMIT 1)"),
    [A_JOB] = QUEUE("jobs", "id = ?2"),
    [JOB_OF_A_DRIVER] =
        QUEUE("jobs", "id = (SELECT job FROM drivers WHERE id = ?2 AND cluster = " CLUSTER_KEY ")"),
    [A_TRIAL] = QUEUE("trials", "id = ?2"),
    [A_DATASET] = QUEUE("datasets", "id = ?2"),
    [DATASET_OF_AN_OPERATOR] = QUEUE(
        "datasets",
        "id = (SELECT dataset_id FROM operators WHERE id = ?2 AND cluster = " CLUSTER_KEY ")"),
    [DATASETS_OF_A_JOB] =
        QUEUE("datasets", "failure_cause IS NOT NULL AND job_id IN (SELECT id FROM drivers WHERE "
                          "job = ?2 AND cluster = " CLUSTER_KEY ")"),
};

struct evidence_subject {
    enum subject_type type;
    struct value cluster, id;
};

static void note(struct new_evidence *evidence, enum subject_type type, const char *cluster,
                 struct value id)
{
    if (!id.size)
        return;
    struct arena *arena = &evidence->arena;
    const char *key = arena_printf(arena, "%d %zu %s%s", type, strlen(cluster), cluster, id.text);
    struct map_entry *entry = map_entry(&evidence->subjects, arena, key, strlen(key));
    if (entry->value)
        return;
    struct evidence_subject *subject = entry->value = ARENA_NEW(arena, struct evidence_subject, 1);
    *subject = (struct evidence_subject){type, value_text(arena_string(arena, cluster)),
                                         value_copy(arena, id)};
}

void new_evidence_note_failure(struct new_evidence *evidence, const struct record *record)
{
    if (has_failed(record))
        note(evidence, record->kind == &run_kind ? A_RUN : AN_ATTEMPT, record_cluster(record),
             record->values[FIELD_ID]);
}

void new_evidence_note_driver(struct new_evidence *evidence, const char *cluster,
                              struct value driver)
{
    note(evidence, JOB_OF_A_DRIVER, cluster, driver);
}

static bool differ(const struct record *before, const struct record *after, field_id field)
{
    return !value_equal(before->values[field], after->values[field]);
}

static void note_log(struct new_evidence *evidence, const struct record *before,
                     const struct record *log)
{
    static const field_id telling[] = {LOG_SIZE, LOG_RUN_ID, LOG_ATTEMPT_ID, LOG_WORLD_RANK,
                                       LOG_JOB_ID};
    const struct value *values = log->values;
    const char *cluster = record_cluster(log);
    bool is_new = false;
    for (size_t i = 0; i < COUNT(telling); i++)
        is_new |= differ(before, log, telling[i]);
    if (!is_new)
        return;
    note(evidence, A_JOB, cluster, values[LOG_SUBMISSION_ID]);
    note(evidence, DATASETS_OF_A_JOB, cluster, values[LOG_SUBMISSION_ID]);
    note(evidence, A_DATASET, cluster, dataset_of_log_file(values[LOG_FILE], &evidence->arena));
    note(evidence, A_RUN, cluster, values[LOG_RUN_ID]);
    if (values[LOG_ATTEMPT_ID].size)
        note(evidence, AN_ATTEMPT, cluster, values[LOG_ATTEMPT_ID]);
    else
        note(evidence, LAST_ATTEMPT_OF_A_RUN, cluster, values[LOG_RUN_ID]);
}

static void note_job(struct new_evidence *evidence, const struct record *before,
                     const struct record *job)
{
    if (value_is_set(job->values[JOB_FAILURE]) &&
        (!value_is_set(job->values[JOB_FAILURE_CATEGORY]) || differ(before, job, JOB_MESSAGE) ||
         differ(before, job, JOB_JOB_IDS)))
        note(evidence, A_JOB, record_cluster(job), job->values[FIELD_ID]);
}

static bool has_just_failed(const struct record *before, const struct record *after)
{
    return value_equal(after->values[FIELD_STATUS], value_text("FAILED")) &&
           (differ(before, after, FIELD_STATUS) ||
            differ(before, after, after->kind->detail_field));
}

static bool needs_diagnosis(const struct record *before, const struct record *after)
{
    return value_is_set(record_failure(after, FAILURE_JSON)) &&
           (!value_is_set(record_diagnosed(after, DIAGNOSED_CATEGORY)) ||
            differ(before, after, after->kind->detail_field));
}

void new_evidence_note_change(struct new_evidence *evidence, const struct record *before,
                              const struct record *after)
{
    const struct kind *kind = after->kind;
    const struct value *values = after->values;
    const char *cluster = record_cluster(after);
    if (kind == &log_kind)
        note_log(evidence, before, after);
    else if (kind == &job_kind)
        note_job(evidence, before, after);
    else if ((kind == &trial_kind || kind == &dataset_kind) && needs_diagnosis(before, after))
        note(evidence, kind == &trial_kind ? A_TRIAL : A_DATASET, cluster, values[FIELD_ID]);
    else if (kind == &operator_kind && has_just_failed(before, after))
        note(evidence, A_DATASET, cluster, values[OPERATOR_DATASET_ID]);
    else if (kind == &task_kind && values[TASK_OPERATOR_ID].size &&
             (has_just_failed(before, after) ||
              (values[TASK_ERROR_TYPE].size && differ(before, after, TASK_OPERATOR_ID))))
        note(evidence, DATASET_OF_AN_OPERATOR, cluster, values[TASK_OPERATOR_ID]);
    else if (kind == &actor_kind && differ(before, after, ACTOR_DEATH_CAUSE) &&
             actor_died_badly(after))
        new_evidence_note_driver(evidence, cluster, values[ACTOR_JOB_ID]);
}

bool new_evidence_queue(struct new_evidence *evidence, struct db *db, int64_t now,
                        struct error *err)
{
    for (const struct map_entry *entry = evidence->subjects.first; entry; entry = entry->next) {
        const struct evidence_subject *subject = entry->value;
        if (!db_run(db, statements[subject->type],
                    ARGS(subject->cluster, subject->id, value_int(now)), err))
            return false;
    }
    new_evidence_release(evidence);
    return true;
}

void new_evidence_release(struct new_evidence *evidence)
{
    arena_release(&evidence->arena);
    *evidence = (struct new_evidence){0};
}
