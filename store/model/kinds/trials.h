/* A Tune trial, as of the newest saved state of its experiment. */
#pragma once

#include "store/model/record.h"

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
    F(TRIAL_LAST_RESULT, "last_result", TYPE_JSON)
// clang-format on
FIELD_CONSTANTS(TRIAL);
