/* One way in which a cluster reaches us. It is LOST when it should answer and has not. */
#pragma once

#include "store/model/record.h"

extern const struct kind feed_kind;

// clang-format off
#define FEED_FIELDS(F) \
    F(FEED_TYPE, "type", TYPE_WORD, IS_BRIEF) \
    F(FEED_COLLECTOR, "collector", TYPE_TEXT, IS_BRIEF) \
    F(FEED_LAST_HEARD_TIME, "last_heard_time", TYPE_TIME, IS_BRIEF, MERGE_GREATEST) \
    F(FEED_BRINGS_TASKS, "brings_tasks", TYPE_BOOL) \
    F(FEED_MISSING, "missing", TYPE_JSON, 0, MERGE_REPLACE)
// clang-format on
FIELD_CONSTANTS(FEED);
