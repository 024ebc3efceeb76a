/* One way in which a cluster reaches us. It is FAILING while it says why it brings nothing, STOPPED
 * once it has taken its leave, and LOST when it should answer and has not. A poll that fails before
 * it has learnt its session has no cluster, and only such a one has a `cluster_name`. */
#pragma once

#include "store/model/record.h"

extern const struct kind feed_kind;

// clang-format off
#define FEED_FIELDS(F) \
    F(FEED_TYPE, "type", TYPE_WORD, IS_BRIEF) \
    F(FEED_COLLECTOR, "collector", TYPE_TEXT, IS_BRIEF) \
    F(FEED_LAST_HEARD_TIME, "last_heard_time", TYPE_TIME, IS_BRIEF, MERGE_GREATEST) \
    F(FEED_BRINGS_TASKS, "brings_tasks", TYPE_BOOL) \
    F(FEED_MISSING, "missing", TYPE_JSON, 0, MERGE_REPLACE) \
    F(FEED_ERROR, "error", TYPE_TEXT, IS_BRIEF) \
    F(FEED_CLUSTER_NAME, "cluster_name", TYPE_TEXT) \
    F(FEED_PROGRESS_READ_TIME, "progress_read_time", TYPE_TIME, 0, MERGE_GREATEST)
// clang-format on
FIELD_CONSTANTS(FEED);

bool feed_is(const struct record *feed, const char *status);
