/* An event that we could not use, kept for a later version or a person to read. Its id is a hash
 * of its text, and its start is when we first received it. */
#pragma once

#include "store/model/record.h"

extern const struct kind unparsed_kind;

// clang-format off
#define UNPARSED_FIELDS(F) \
    F(UNPARSED_SOURCE_TYPE, "source_type", TYPE_TEXT, IS_BRIEF) \
    F(UNPARSED_REASON, "reason", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(UNPARSED_SIZE, "size", TYPE_INT, IS_DERIVED) \
    F(UNPARSED_TEXT, "text", TYPE_TEXT, IS_SEARCHED)
// clang-format on
FIELD_CONSTANTS(UNPARSED);
