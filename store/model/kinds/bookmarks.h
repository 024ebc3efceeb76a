/* How far a followed file has been stored. Its id is a hash of the file's first line, which stays
 * with the contents through a rename and does not come back with a reused inode. */
#pragma once

#include "store/model/record.h"

extern const struct kind bookmark_kind;

// clang-format off
#define BOOKMARK_FIELDS(F) \
    F(BOOKMARK_FILE, "file", TYPE_TEXT, IS_BRIEF) \
    F(BOOKMARK_BYTE_OFFSET, "byte_offset", TYPE_INT, IS_BRIEF, MERGE_REPLACE) \
    F(BOOKMARK_LINE_COUNT, "line_count", TYPE_INT, IS_BRIEF, MERGE_REPLACE) \
    F(BOOKMARK_TAIL_HASH, "tail_hash", TYPE_HEX) \
    F(BOOKMARK_OF_LOG, "bookmark", TYPE_TEXT)
// clang-format on
FIELD_CONSTANTS(BOOKMARK);
