#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
                                      BOOKMARK_FIELDS(FIELD_ROW)};

static const struct state states[] = {{"READ", RANK_ENDED}};

const struct kind bookmark_kind = {
    .name = "bookmarks",
    .singular = "bookmark",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_MERGED,
    .lifetime = LIVES_AS_CLUSTER,
    .is_bookkeeping = true,
    .uncounted = true,
};
