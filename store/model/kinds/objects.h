/* A reference to an object, as of the last poll. The first reference to an object has its id, and
 * the others add ".1", ".2" and so on. Its status is that of the task that makes the object. */
#pragma once

#include "store/model/record.h"

extern const struct kind object_kind;

// clang-format off
#define OBJECT_FIELDS(F) \
    F(OBJECT_OBJECT_ID, "object_id", TYPE_HEX, IS_LINK) \
    F(OBJECT_OBJECT_SIZE, "object_size", TYPE_INT, IS_BRIEF, MERGE_REPLACE) \
    F(OBJECT_REFERENCE_TYPE, "reference_type", TYPE_WORD, IS_BRIEF) \
    F(OBJECT_TYPE, "type", TYPE_WORD, IS_BRIEF) \
    F(OBJECT_PID, "pid", TYPE_INT, IS_BRIEF) \
    F(OBJECT_IP, "ip", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(OBJECT_JOB_ID, "job_id", TYPE_HEX, IS_LINK) \
    F(OBJECT_ATTEMPT_NUMBER, "attempt_number", TYPE_INT) \
    F(OBJECT_CALL_SITE, "call_site", TYPE_TEXT, IS_SEARCHED | IS_NAME)
// clang-format on
FIELD_CONSTANTS(OBJECT);
