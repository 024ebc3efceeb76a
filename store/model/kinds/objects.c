#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LEAST),
                                      OBJECT_FIELDS(FIELD_ROW)};

static const struct state states[] = {TASK_STATES};

const struct kind object_kind = {
    .name = "objects",
    .singular = "object",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_MERGED,
    .lifetime = LIVES_AS_CLUSTER,
    .mirrors_a_list = true,
    .job_field = OBJECT_JOB_ID,
    .group_field = OBJECT_CALL_SITE,
};
