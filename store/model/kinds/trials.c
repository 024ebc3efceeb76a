#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/diagnosis/failure.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"

/* Long, since a trial may report only at its end. */
#define LONGEST_SILENCE (7 * DAY)

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
                                      TRIAL_FIELDS(FIELD_ROW)};

/* The last is ours. */
static const struct state states[] = {
    {"PENDING", 0},        {"RUNNING", 1},          {"PAUSED", 1}, {"TERMINATED", RANK_ENDED},
    {"ERROR", RANK_ENDED}, {"ABORTED", RANK_ENDED},
};

static const struct rule rules[] = {
    CLUSTER_RULES("ABORTED", "Trial aborted"),
    {"job_ended", &driver_kind, TRIAL_JOB_ID, "ABORTED", "Trial aborted because its job ended."},
};

int64_t trial_abandoned_at(const struct record *trial)
{
    const int64_t heard = trial->values[TRIAL_EXPERIMENT_HEARD_TIME].integer;
    return heard ? MAX(heard, record_last_move(trial, INT64_MAX)) + LONGEST_SILENCE : 0;
}

static void derive(struct record *trial, struct arena *arena)
{
    struct value *values = trial->values;
    const struct state *reported = record_reported_state(trial);
    /* Tune queues a trial again if it was running when its state was saved. */
    if (reported)
        values[TRIAL_RESUME_STATUS] =
            value_text(text_equal(reported->name, "RUNNING") ? "PENDING" : reported->name);
    /* A folder with no snapshot tells how long its trial ran, but not how that ended. */
    if (!reported && value_is_set(values[FIELD_END_TIME]) && trial->phase == PHASE_OPEN)
        trial->phase = PHASE_ENDED;

    static const struct value nothing[TRIAL_FIELD_COUNT];
    diagnosed_copy(&trial_kind, values, nothing);
    failure_of_trial(trial, &values[TRIAL_FAILURE], arena);
    diagnosed_keep(trial, values);
}

const struct kind trial_kind = {
    .name = "trials",
    .singular = "trial",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .keeps = KEEP_NEWEST,
    .ends_at_last_report = true,
    .job_field = TRIAL_JOB_ID,
    .group_field = TRIAL_EXPERIMENT,
    .detail_field = TRIAL_STATUS_DETAIL,
    .version_field = TRIAL_STATE_VERSION,
    .metrics_field = TRIAL_LAST_RESULT,
    .config_field = TRIAL_CONFIG,
    .failure_field = TRIAL_FAILURE,
    .diagnosis_field = TRIAL_FAILURE_CATEGORY,
    .derive = derive,
};
