#include "store/base/json_writer.h"
#include "store/model/diagnosis/failure.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
                                      JOB_FIELDS(FIELD_ROW)};

static const struct state states[] = {
    {"PENDING", 0},          {"RUNNING", 1},
    {"STOPPED", RANK_ENDED}, {"SUCCEEDED", RANK_ENDED},
    {"FAILED", RANK_ENDED},  {"ENDED", RANK_ENDED},
};

static const struct rule rules[] = {CLUSTER_RULES("FAILED", "Job failed")};

bool job_was_submitted(const struct record *job)
{
    return history_has(&job->history, ORIGIN_EVENT) || history_has(&job->history, ORIGIN_POLL);
}

static void derive(struct record *job, struct arena *arena)
{
    struct value *values = job->values;
    if (job_was_submitted(job))
        values[JOB_SUBMISSION_ID] = values[FIELD_ID];
    values[JOB_TYPE] =
        value_text(value_is_set(values[JOB_SUBMISSION_ID]) ? "SUBMISSION" : "DRIVER");
    values[JOB_JOB_IDS] = value_or(values[JOB_JOB_IDS], value_text("[]"));

    static const struct value nothing[JOB_FIELD_COUNT];
    diagnosed_copy(&job_kind, values, nothing);
    failure_of_job(job, &values[JOB_FAILURE], arena);
    diagnosed_keep(job, values);
}

const struct kind job_kind = {
    .name = "jobs",
    .singular = "job",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .alias_field = JOB_JOB_ID,
    .has_span_indexes = true,
    .has_status_index = true,
    .detail_field = JOB_MESSAGE,
    .failure_field = JOB_FAILURE,
    .diagnosis_field = JOB_FAILURE_CATEGORY,
    .derive = derive,
};

static struct report report_on(const struct record *job, enum origin origin, int64_t time,
                               struct arena *arena)
{
    struct report report = report_new(&job_kind, record_cluster(job), record_id(job), time, arena);
    report.origin = origin;
    return report;
}

static struct value list_ids(const struct record *drivers, size_t count, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_array(&out);
    for (size_t i = 0; i < count; i++)
        jw_string(&out, record_id(&drivers[i]));
    jw_end_array(&out);
    return value_text_copy(arena, text.data, text.size);
}

/* Of several drivers Ray shows the one with the highest id, and so do we. */
static void borrow_identity(struct record *job, const struct record *drivers, size_t count,
                            struct arena *arena)
{
    const struct record *driver = &drivers[count - 1];
    struct report report = report_on(job, ORIGIN_MERGED, driver->sort_time, arena);
    report.values[JOB_JOB_ID] = driver->values[FIELD_ID];
    report.values[JOB_JOB_IDS] = list_ids(drivers, count, arena);
    report.values[JOB_SUBMISSION_ID] = driver->values[DRIVER_SUBMISSION_ID];
    report.values[JOB_DRIVER_PID] = driver->values[DRIVER_PID];
    report.values[JOB_DRIVER_IP_ADDRESS] = driver->values[DRIVER_IP_ADDRESS];
    if (!job_was_submitted(job)) {
        report.values[JOB_ENTRYPOINT] = driver->values[DRIVER_ENTRYPOINT];
        report.values[JOB_DRIVER_NODE_ID] = driver->values[DRIVER_NODE_ID];
        report.values[JOB_METADATA] = driver->values[DRIVER_METADATA];
        report.values[JOB_RUNTIME_ENV] = driver->values[DRIVER_RUNTIME_ENV];
        for (size_t i = 0; i < count; i++) {
            static const struct field earliest = {.merge = MERGE_LEAST};
            struct value *start = &report.values[FIELD_START_TIME];
            *start = field_merge(&earliest, *start, drivers[i].values[FIELD_START_TIME]);
        }
    }
    history_add(&job->history, &report, arena);
}

static void borrow_report(struct record *job, const struct report *source, enum origin origin,
                          struct arena *arena)
{
    struct report report = report_on(job, origin, source->time, arena);
    report.state = kind_state(&job_kind, source->state->name);
    /* A driver runs from its start, whenever a poll first finds it. */
    if (source->origin == ORIGIN_POLL && !state_is_end(source->state))
        report.time = value_or(source->values[FIELD_START_TIME], value_int(source->time)).integer;
    for (field_id i = FIELD_END_TIME; i < COMMON_FIELD_COUNT; i++)
        report.values[i] = source->values[i];
    /* It must read the same as when the job draws this conclusion itself. */
    for (size_t i = 0; i < COUNT(rules); i++)
        if (value_equal(report.values[FIELD_INFERRED], value_text(rules[i].reason)))
            report.values[JOB_MESSAGE] = value_text(rules[i].detail);
    history_add(&job->history, &report, arena);
}

/* Without a submission to say more, the job runs for as long as any of its drivers does. */
static void borrow_lifecycle(struct record *job, const struct record *drivers, size_t count,
                             struct arena *arena)
{
    const struct record *last_to_end = &drivers[0];
    for (size_t i = 0; i < count; i++) {
        const struct record *driver = &drivers[i];
        if (driver->transition_count && !state_is_end(driver->transitions[0]->state))
            borrow_report(job, driver->transitions[0], ORIGIN_BORROWED, arena);
        if (driver->phase < last_to_end->phase ||
            (driver->phase == last_to_end->phase &&
             driver->values[FIELD_END_TIME].integer > last_to_end->values[FIELD_END_TIME].integer))
            last_to_end = driver;
    }
    if (last_to_end->phase == PHASE_ENDED)
        borrow_report(job, record_last_transition(last_to_end), ORIGIN_BORROWED, arena);
    else if (last_to_end->phase == PHASE_CONCLUDED && !job->history.conclusion)
        borrow_report(job, last_to_end->history.conclusion, ORIGIN_CONCLUSION, arena);
}

void job_adopt_drivers(struct record *job, const struct record *drivers, size_t count,
                       struct arena *arena)
{
    const bool submitted = job_was_submitted(job);
    history_drop(&job->history, ORIGIN_MERGED);
    history_drop(&job->history, ORIGIN_BORROWED);
    if (count)
        borrow_identity(job, drivers, count, arena);
    if (count && !submitted)
        borrow_lifecycle(job, drivers, count, arena);
    if (!count && !submitted)
        history_drop(&job->history, ORIGIN_CONCLUSION);
}
