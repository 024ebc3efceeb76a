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
    [ATTEMPT_GROUP_START_TIME] = {"worker_group_start_time_s", TYPE_REAL, 0, MERGE_REPLACE},
    [ATTEMPT_GROUP_SHUTDOWN_TIME] = {"worker_group_shutdown_time_s", TYPE_REAL, 0, MERGE_REPLACE},
    [ATTEMPT_FAILURE] = {"failure", TYPE_JSON, IS_DERIVED},
    [ATTEMPT_FAILURE_CAUSE] = {"failure_cause", TYPE_TEXT, IS_DERIVED},
    [ATTEMPT_FAILURE_SIGNATURE] = {"failure_signature", TYPE_TEXT, IS_DERIVED},
    [ATTEMPT_FAILURE_NODE_ID] = {"failure_node_id", TYPE_HEX, IS_DERIVED},
    [ATTEMPT_FAILURE_NODE_IP] = {"failure_node_ip", TYPE_TEXT, IS_DERIVED | IS_HIDDEN},
    [ATTEMPT_FAILED_GPU_HOURS] = {"failed_gpu_hours", TYPE_REAL, IS_DERIVED},
    [ATTEMPT_RESTART_CAUSE] = {"restart_cause", TYPE_TEXT, IS_DERIVED},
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
    .has_status_index = true,
    .groups_by_cluster = true,
    .owner = &run_kind,
    .owner_field = ATTEMPT_RUN_ID,
    .group_field = ATTEMPT_RESTART_CAUSE,
    .detail_field = ATTEMPT_STATUS_DETAIL,
};
