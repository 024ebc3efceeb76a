#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
                                      UNPARSED_FIELDS(FIELD_ROW)};

static const struct state states[] = {{"UNKNOWN_TYPE", RANK_ENDED}, {"UNREADABLE", RANK_ENDED}};

static void measure(struct record *event, struct arena *arena)
{
    event->values[UNPARSED_SIZE] = value_int(event->values[UNPARSED_TEXT].size);
}

const struct kind unparsed_kind = {
    .name = "unparsed",
    .singular = "unparsed event",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_MERGED,
    .lifetime = LIVES_APART,
    .exports = EXPORT_WITH_HISTORY,
    .uncounted = true,
    .derive = measure,
};
