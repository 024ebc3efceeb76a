/* A checkpoint that a run saved. It is one moment, which is both its start and its end. */
#pragma once

#include "store/model/kinds/reporters.h"

extern const struct kind checkpoint_kind;

// clang-format off
#define CHECKPOINT_FIELDS(F) \
    PROGRESS_FIELDS(F, CHECKPOINT) \
    F(CHECKPOINT_STEP, "step", TYPE_INT, IS_BRIEF) \
    F(CHECKPOINT_PATH, "path", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(CHECKPOINT_TIME, "time", TYPE_TIME, IS_DERIVED) \
    F(CHECKPOINT_METRICS, "metrics", TYPE_JSON) \
    F(CHECKPOINT_SOURCE, "source", TYPE_INT, IS_HIDDEN)
// clang-format on
FIELD_CONSTANTS(CHECKPOINT);
