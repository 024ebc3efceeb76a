/* How far a followed file has been stored. Its id is a hash of the file's first line, which stays
 * with the contents through a rename and does not come back with a reused inode. */
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
    [BOOKMARK_FILE] = {"file", TYPE_TEXT, IS_BRIEF},
    [BOOKMARK_BYTE_OFFSET] = {"byte_offset", TYPE_INT, IS_BRIEF, MERGE_REPLACE},
    [BOOKMARK_LINE_COUNT] = {"line_count", TYPE_INT, IS_BRIEF, MERGE_REPLACE},
    [BOOKMARK_TAIL_HASH] = {"tail_hash", TYPE_HEX},
};

static const struct state states[] = {{"READ", RANK_ENDED}};

const struct kind bookmark_kind = {
    .name = "bookmarks",
    .singular = "bookmark",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_MERGED,
    .is_bookkeeping = true,
    .uncounted = true,
};
