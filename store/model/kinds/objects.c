/* A reference to an object, as of the last poll. The first reference to an object has its id, and
 * the others add ".1", ".2" and so on. Its status is that of the task that makes the object. */
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_TEXT, MERGE_LEAST),
    [OBJECT_OBJECT_ID] = {"object_id", TYPE_HEX, IS_LINK},
    [OBJECT_OBJECT_SIZE] = {"object_size", TYPE_INT, IS_BRIEF, MERGE_REPLACE},
    [OBJECT_REFERENCE_TYPE] = {"reference_type", TYPE_WORD, IS_BRIEF},
    [OBJECT_TYPE] = {"type", TYPE_WORD, IS_BRIEF},
    [OBJECT_PID] = {"pid", TYPE_INT, IS_BRIEF},
    [OBJECT_IP] = {"ip", TYPE_TEXT, IS_BRIEF | IS_SEARCHED},
    [OBJECT_JOB_ID] = {"job_id", TYPE_HEX, IS_LINK},
    [OBJECT_ATTEMPT_NUMBER] = {"attempt_number", TYPE_INT},
    [OBJECT_CALL_SITE] = {"call_site", TYPE_TEXT, IS_SEARCHED | IS_NAME},
};

static const struct state states[] = {TASK_STATES};

const struct kind object_kind = {
    .name = "objects",
    .singular = "object",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_MERGED,
    .job_field = OBJECT_JOB_ID,
    .group_field = OBJECT_CALL_SITE,
};
