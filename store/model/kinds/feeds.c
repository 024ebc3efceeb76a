/* One way in which a cluster reaches us. It is LOST when it should answer and has not. */
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_TEXT, MERGE_LEAST),
    [FEED_TYPE] = {"type", TYPE_WORD, IS_BRIEF},
    [FEED_COLLECTOR] = {"collector", TYPE_TEXT, IS_BRIEF},
    [FEED_LAST_HEARD_TIME] = {"last_heard_time", TYPE_TIME, IS_BRIEF, MERGE_GREATEST},
    [FEED_BRINGS_TASKS] = {"brings_tasks", TYPE_BOOL},
    [FEED_MISSING] = {"missing", TYPE_JSON, 0, MERGE_REPLACE},
};

static const struct state states[] = {{"ACTIVE", 0}, {"LOST", RANK_ENDED}};

const struct kind feed_kind = {
    .name = "feeds",
    .singular = "feed",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_MERGED,
    .is_bookkeeping = true,
    .uncounted = true,
    .last_heard_field = FEED_LAST_HEARD_TIME,
};
