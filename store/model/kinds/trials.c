#include "store/base/text.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
                                      TRIAL_FIELDS(FIELD_ROW)};

static const struct state states[] = {
    {"PENDING", 0},        {"RUNNING", 1}, {"PAUSED", 1}, {"TERMINATED", RANK_ENDED},
    {"ERROR", RANK_ENDED},
};

/* Tune queues a trial again if it was running when its state was saved. */
static void name_resume_status(struct record *trial, struct arena *arena)
{
    const char *status = record_text(trial, FIELD_STATUS);
    trial->values[TRIAL_RESUME_STATUS] =
        value_text(status && text_equal(status, "RUNNING") ? "PENDING" : status);
}

/* No rules: an experiment outlives its cluster, and can be resumed on another. */
const struct kind trial_kind = {
    .name = "trials",
    .singular = "trial",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_NEWEST,
    .group_field = TRIAL_EXPERIMENT,
    .version_field = TRIAL_STATE_VERSION,
    .metrics_field = TRIAL_LAST_RESULT,
    .config_field = TRIAL_CONFIG,
    .derive = name_resume_status,
};
