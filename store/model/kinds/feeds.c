#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LEAST),
                                      FEED_FIELDS(FIELD_ROW)};

static const struct state states[] = {{"ACTIVE", 0}, {"LOST", RANK_ENDED}};

const struct kind feed_kind = {
    .name = "feeds",
    .singular = "feed",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_MERGED,
    .lifetime = LIVES_AS_CLUSTER,
    .ends_by_silence = true,
    .is_bookkeeping = true,
    .uncounted = true,
    .last_heard_field = FEED_LAST_HEARD_TIME,
};
