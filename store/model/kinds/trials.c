/* A Tune trial, as of the newest saved state of its experiment. */
#include "store/base/text.h"
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
    [TRIAL_EXPERIMENT] = {"experiment", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME},
    [TRIAL_TRAINABLE_NAME] = {"trainable_name", TYPE_TEXT, IS_SEARCHED},
    [TRIAL_EXPERIMENT_TAG] = {"experiment_tag", TYPE_TEXT, IS_BRIEF | IS_SEARCHED},
    [TRIAL_RESUME_STATUS] = {"resume_status", TYPE_WORD, IS_DERIVED},
    [TRIAL_NUM_FAILURES] = {"num_failures", TYPE_INT, IS_BRIEF},
    [TRIAL_ERROR_FILENAME] = {"error_filename", TYPE_TEXT},
    [TRIAL_STATE_VERSION] = {"snapshot", TYPE_INT, IS_HIDDEN},
    [TRIAL_CONFIG] = {"config", TYPE_JSON},
    [TRIAL_LAST_RESULT] = {"last_result", TYPE_JSON},
};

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
    .derive = name_resume_status,
};
