/* An event that we could not use, kept for a later version or a person to read. Its id is a hash
 * of its text, and its start is when we first received it. */
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
    [UNPARSED_SOURCE_TYPE] = {"source_type", TYPE_TEXT, IS_BRIEF},
    [UNPARSED_REASON] = {"reason", TYPE_TEXT, IS_BRIEF | IS_SEARCHED},
    [UNPARSED_SIZE] = {"size", TYPE_INT, IS_DERIVED},
    [UNPARSED_TEXT] = {"text", TYPE_TEXT, IS_SEARCHED},
};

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
    .uncounted = true,
    .derive = measure,
};
