#include "store/write/analysis.h"

#include "store/model/diagnosis/failure.h"
#include "store/model/goodput.h"
#include "store/model/kinds.h"
#include "store/model/labels.h"
#include "store/query/progress.h"
#include "store/write/progress_links.h"
#include "store/write/status_changes.h"

static bool record_analysis(struct workset *set, struct entry *entry, const struct report *report,
                            struct error *err)
{
    if (entry->record.damaged_part || !history_add(&entry->record.history, report, &set->arena))
        return true;
    entry->unfolded = true;
    return workset_save(set, entry, err);
}

static struct report new_analysis(const struct record *record, struct arena *arena)
{
    struct report report =
        report_new(record->kind, record_cluster(record), record_id(record), 0, arena);
    report.origin = ORIGIN_ANALYSIS;
    return report;
}

static struct report last_analysis(const struct record *record, struct arena *arena)
{
    struct report report = new_analysis(record, arena);
    if (record->history.analysis)
        memcpy(report.values, record->history.analysis->values,
               record->kind->field_count * sizeof *report.values);
    return report;
}

static bool find_linked(struct workset *set, const struct kind *kind, const struct record *record,
                        field_id link, const struct record **found, struct error *err)
{
    const char *id = record ? record_text(record, link) : NULL;
    struct entry *entry = NULL;
    if (id && !workset_get(set, kind, record_cluster(record), id, &entry, err))
        return false;
    *found = entry ? workset_record(set, entry) : NULL;
    return true;
}

/* Of a run or an attempt. */
static bool find_job(struct workset *set, const struct record *record, const struct record **job,
                     struct error *err)
{
    const struct record *run = record, *driver;
    return (record->kind == &run_kind ||
            find_linked(set, &run_kind, record, ATTEMPT_RUN_ID, &run, err)) &&
           find_linked(set, &driver_kind, run, RUN_JOB_ID, &driver, err) &&
           find_linked(set, &job_kind, driver, DRIVER_JOB, job, err);
}

/* Only an abort can be a job's doing. */
static const struct record *if_to_blame(const struct record *job, const struct record *failed)
{
    return was_aborted(failed) ? job : NULL;
}

static bool sum_worker_resources(struct analysis *analysis, struct workset *set,
                                 const struct entry *entry, struct value *sum, struct error *err)
{
    const struct value known = entry->record.values[ATTEMPT_WORKER_RESOURCES];
    struct amounts all = {0};
    if (value_is_set(known)) {
        all = *analysis_added_resources(analysis, set, entry);
        amounts_tally(&all, known, 1, &set->arena);
    } else {
        const struct query query = query_workers(&entry->record, &set->arena);
        struct page workers;
        if (!select_page(set->db, &query, &workers, &set->arena, err))
            return false;
        for (size_t i = 0; i < workers.count; i++)
            amounts_tally(&all, workers.records[i].values[WORKER_RESOURCES], 1, &set->arena);
    }
    *sum = amounts_as_json(&all, &set->arena);
    return true;
}

static bool find_suspects(struct workset *set, const struct record *attempt,
                          struct suspect **suspects, size_t *count, struct error *err)
{
    const struct query query = query_workers(attempt, &set->arena);
    struct page workers;
    if (!select_page(set->db, &query, &workers, &set->arena, err))
        return false;
    *suspects = ARENA_NEW(&set->arena, struct suspect, workers.count);
    *count = workers.count;
    for (size_t i = 0; i < workers.count; i++) {
        struct suspect *suspect = &(*suspects)[i];
        suspect->worker = &workers.records[i];
        if (!find_linked(set, &actor_kind, suspect->worker, WORKER_ACTOR_ID, &suspect->actor,
                         err) ||
            !find_linked(set, &node_kind, suspect->worker, WORKER_NODE_ID, &suspect->node, err))
            return false;
    }
    return true;
}

static bool analyse_attempt(struct analysis *analysis, struct workset *set, struct entry *entry,
                            struct error *err)
{
    const struct record *attempt = workset_record(set, entry);
    if (!attempt)
        return true;
    struct report report = new_analysis(attempt, &set->arena);
    static const field_id set_by_its_run[] = {ATTEMPT_RESTART_CAUSE, ATTEMPT_LOST,
                                              ATTEMPT_LOST_GPU_HOURS};
    for (size_t i = 0; i < COUNT(set_by_its_run); i++)
        report.values[set_by_its_run[i]] = attempt->values[set_by_its_run[i]];
    struct value *worker_resources = &report.values[ATTEMPT_WORKER_RESOURCES];
    if (!attempt_has_bundles(attempt) &&
        !sum_worker_resources(analysis, set, entry, worker_resources, err))
        return false;
    if (has_failed(attempt)) {
        const struct record *job;
        struct suspect *suspects;
        size_t count;
        if (!find_job(set, attempt, &job, err) ||
            !find_suspects(set, attempt, &suspects, &count, err))
            return false;
        failure_of_attempt(attempt, if_to_blame(job, attempt), suspects, count, report.values,
                           &set->arena);
        diagnosed_keep(attempt, report.values);
        new_evidence_note_failure(&set->evidence, attempt);
        report.values[ATTEMPT_FAILED_GPU_HOURS] =
            attempt_gpu_hours(attempt, *worker_resources, &set->arena);
    }
    const bool is_needed =
        has_failed(attempt) || value_is_set(*worker_resources) || attempt->history.analysis;
    return (!is_needed || record_analysis(set, entry, &report, err)) &&
           analysis_note_run_of(analysis, set, attempt, err);
}

static bool set_restart_cause(struct workset *set, const struct record *attempt, struct value cause,
                              struct error *err)
{
    struct entry *entry;
    if (value_equal(attempt->values[ATTEMPT_RESTART_CAUSE], cause))
        return true;
    if (!workset_get(set, &attempt_kind, record_cluster(attempt), record_id(attempt), &entry, err))
        return false;
    struct report report = last_analysis(&entry->record, &set->arena);
    report.values[ATTEMPT_RESTART_CAUSE] = cause;
    return record_analysis(set, entry, &report, err);
}

static bool set_loss(struct workset *set, const struct record *attempt, struct attempt_loss loss,
                     struct error *err)
{
    struct entry *entry;
    if (value_equal(attempt->values[ATTEMPT_LOST], loss.seconds) &&
        value_equal(attempt->values[ATTEMPT_LOST_GPU_HOURS], loss.gpu_hours))
        return true;
    if (!workset_get(set, &attempt_kind, record_cluster(attempt), record_id(attempt), &entry, err))
        return false;
    struct report report = last_analysis(&entry->record, &set->arena);
    report.values[ATTEMPT_LOST] = loss.seconds;
    report.values[ATTEMPT_LOST_GPU_HOURS] = loss.gpu_hours;
    return record_analysis(set, entry, &report, err);
}

/* Most runs have none, and are spared the queries. */
static bool find_progress(struct workset *set, const struct entry *run,
                          struct progress_evidence *evidence, struct error *err)
{
    const bool may_have_some = run->has_new_progress || !run->record.history.analysis ||
                               value_is_set(run->record.values[RUN_LAST_PROGRESS_TIME]);
    return !may_have_some ||
           select_progress_evidence(set->db, &run->record, evidence, &set->arena, err);
}

static bool analyse_run(struct workset *set, struct entry *entry, const struct recheck_times *times,
                        struct change_mask *changed, struct error *err)
{
    struct query query = query_children(&entry->record, &attempt_kind, ATTEMPT_RUN_ID, &set->arena);
    query.order.field = FIELD_START_TIME;
    query.with_history = query.with_damaged = true;
    struct page attempts;
    if (!select_page(set->db, &query, &attempts, &set->arena, err))
        return false;
    for (size_t i = 0; i < attempts.count; i++) {
        const struct value cause = i ? restart_cause(&attempts.records[i - 1]) : value_null();
        if (!set_restart_cause(set, &attempts.records[i], cause, err))
            return false;
    }

    const struct record *run = workset_record(set, entry), *job;
    if (!run)
        return true;
    struct progress_evidence progress = {.now = times->now, .stall_after = times->stall_after};
    if (!find_job(set, run, &job, err) || !find_progress(set, entry, &progress, err))
        return false;
    struct report report = new_analysis(run, &set->arena);
    if (job)
        report.values[RUN_JOB_LABELS] = labels_of_metadata(job->values[JOB_METADATA], &set->arena);
    struct run_course course = {run, attempts.records, attempts.count};
    course.running =
        goodput_of_run(run, attempts.records, attempts.count,
                       work_starts(&course, &progress, &set->arena), report.values, &set->arena);
    const struct progress_outcome outcome =
        progress_of_run(&course, &progress, report.values, &set->arena);
    for (size_t i = 0; i < attempts.count; i++)
        if (!set_loss(set, &attempts.records[i], outcome.losses[i], err))
            return false;
    failure_of_run(run, if_to_blame(job, run),
                   attempts.count ? &attempts.records[attempts.count - 1] : NULL,
                   &report.values[RUN_FAILURE], &set->arena);
    diagnosed_keep(run, report.values);
    new_evidence_note_failure(&set->evidence, run);
    if (entry->has_new_progress && attempts.count)
        new_evidence_note_failure(&set->evidence, &attempts.records[attempts.count - 1]);
    return (!outcome.recheck || rechecks_queue_stall(set, entry, outcome.recheck, err)) &&
           changes_note_stall(set, entry, report.values[RUN_STALLED].integer, times->now, changed,
                              err) &&
           record_analysis(set, entry, &report, err);
}

bool analysis_run(struct analysis *analysis, struct workset *set, const struct recheck_times *times,
                  struct change_mask *changed, struct error *err)
{
    if (!progress_tie(analysis, set, err))
        return false;
    for (const struct map_entry *listed = analysis->attempts.first; listed; listed = listed->next)
        if (!analyse_attempt(analysis, set, listed->value, err))
            return false;
    for (const struct map_entry *listed = analysis->runs.first; listed; listed = listed->next)
        if (!analyse_run(set, listed->value, times, changed, err))
            return false;
    *analysis = (struct analysis){0};
    return true;
}

bool analysis_take_diagnosis(struct analysis *analysis, struct workset *set, struct entry *entry,
                             const struct value *values, struct error *err)
{
    const struct record *record = workset_record(set, entry);
    const struct kind *kind = entry->record.kind;
    if (!record || !value_is_set(record_failure(record, FAILURE_JSON)) ||
        !value_equal(diagnosed_basis(record), values[kind->diagnosis_field + DIAGNOSED_BASIS]))
        return true;
    struct report report = last_analysis(record, &set->arena);
    diagnosed_copy(kind, report.values, values);
    if (record->history.analysis && report_equal(record->history.analysis, &report))
        return true;
    if (kind == &run_kind || kind == &dataset_kind)
        new_evidence_note_driver(&set->evidence, record_cluster(record),
                                 record->values[kind->job_field]);
    return record_analysis(set, entry, &report, err) &&
           (kind != &attempt_kind || analysis_note_run_of(analysis, set, record, err));
}

bool analysis_redo(struct workset *set, struct entry *entry, struct error *err)
{
    return entry->record.kind == &run_kind
               ? analyse_run(set, entry, &(struct recheck_times){0}, &(struct change_mask){0}, err)
               : analyse_attempt(&(struct analysis){0}, set, entry, err);
}
