/* A Tune trial, as of the newest saved state of its experiment and of what its folder adds. */
#pragma once

#include "store/model/diagnosed.h"

extern const struct kind trial_kind;

// clang-format off
#define TRIAL_FIELDS(F) \
    F(TRIAL_EXPERIMENT, "experiment", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME) \
    F(TRIAL_TRAINABLE_NAME, "trainable_name", TYPE_TEXT, IS_SEARCHED) \
    F(TRIAL_EXPERIMENT_TAG, "experiment_tag", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(TRIAL_RESUME_STATUS, "resume_status", TYPE_WORD, IS_DERIVED) \
    F(TRIAL_NUM_FAILURES, "num_failures", TYPE_INT, IS_BRIEF) \
    F(TRIAL_ERROR_FILENAME, "error_filename", TYPE_TEXT) \
    F(TRIAL_STATE_VERSION, "snapshot", TYPE_INT, IS_HIDDEN) \
    F(TRIAL_CONFIG, "config", TYPE_JSON) \
    F(TRIAL_LAST_RESULT, "last_result", TYPE_JSON) \
    F(TRIAL_JOB_ID, "job_id", TYPE_HEX, IS_LINK) \
    F(TRIAL_FOLDER, "folder", TYPE_TEXT) \
    F(TRIAL_STATUS_DETAIL, "status_detail", TYPE_TEXT, IS_SEARCHED, MERGE_WITH_STATUS) \
    F(TRIAL_EXPERIMENT_HEARD_TIME, "experiment_heard_time", TYPE_TIME, IS_HIDDEN) \
    F(TRIAL_FAILURE, "failure", TYPE_JSON, IS_DERIVED) \
    F(TRIAL_FAILURE_CAUSE, "failure_cause", TYPE_TEXT, IS_DERIVED) \
    F(TRIAL_FAILURE_SIGNATURE, "failure_signature", TYPE_TEXT, IS_DERIVED) \
    DIAGNOSIS_FIELDS(F, TRIAL)
// clang-format on
FIELD_CONSTANTS(TRIAL);

/* Tune's folder for an experiment that is still on the driver's disk. */
#define STAGING_FOLDER "driver_artifacts"

#define REASON_EXPERIMENT_SILENT "experiment_silent"

/* When an open trial passes for abandoned, unless more is heard of its experiment. 0 if it is not
 * followed, since nothing would be. */
int64_t trial_abandoned_at(const struct record *trial);
