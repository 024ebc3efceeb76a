/* An attempt is one group of workers that a run started. */
#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
    [ATTEMPT_RUN_ID] = {"run_id", TYPE_TEXT, IS_BRIEF | IS_LINK},
    [ATTEMPT_STATUS_DETAIL] = {"status_detail", TYPE_TEXT, IS_BRIEF | IS_SEARCHED,
                               MERGE_WITH_STATUS},
    [ATTEMPT_RAY_TRAIN_VERSION] = {"ray_train_version", TYPE_INT},
    [ATTEMPT_SCHEMA_VERSION] = {"schema_version", TYPE_INT},
    [ATTEMPT_RESOURCES] = {"resources", TYPE_JSON},
};

static const struct state states[] = {
    {"PENDING", 0},          {"RUNNING", 1},          {"FINISHED", RANK_ENDED},
    {"ERRORED", RANK_ENDED}, {"ABORTED", RANK_ENDED},
};

static const struct rule rules[] = {
    CLUSTER_RULES("ABORTED", "Run aborted"),
    {"run_ended", &run_kind, ATTEMPT_RUN_ID},
};

const struct kind attempt_kind = {
    .name = "attempts",
    .singular = "attempt",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .detail_field = ATTEMPT_STATUS_DETAIL,
};
