/* One reporter's values of one metric. Its points are in chunks: see store/chunks/point_chunk.h. */
#pragma once

#include "store/model/kinds/reporters.h"

extern const struct kind series_kind;

// clang-format off
#define SERIES_FIELDS(F) \
    PROGRESS_FIELDS(F, SERIES) \
    F(SERIES_NAME, "name", TYPE_TEXT, IS_BRIEF | IS_NAME) \
    F(SERIES_COUNT, "count", TYPE_INT, IS_BRIEF | IS_DERIVED, MERGE_REPLACE) \
    F(SERIES_LAST_TIME, "last_time", TYPE_TIME, IS_DERIVED | IS_HIDDEN, MERGE_GREATEST) \
    F(SERIES_TRIAL_ID, "trial_id", TYPE_TEXT, IS_LINK) \
    F(SERIES_EXPERIMENT, "experiment", TYPE_TEXT, IS_HIDDEN | IS_NAME) \
    F(SERIES_TRIAL_FOLDER, "trial_folder", TYPE_TEXT, IS_HIDDEN)
// clang-format on
FIELD_CONSTANTS(SERIES);
