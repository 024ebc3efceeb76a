/* An attempt is one group of workers that a run started. */
#pragma once

#include "store/model/diagnosed.h"

extern const struct kind attempt_kind;

// clang-format off
#define ATTEMPT_FIELDS(F) \
    F(ATTEMPT_RUN_ID, "run_id", TYPE_TEXT, IS_BRIEF | IS_LINK) \
    F(ATTEMPT_STATUS_DETAIL, "status_detail", TYPE_TEXT, IS_BRIEF | IS_SEARCHED, \
      MERGE_WITH_STATUS) \
    F(ATTEMPT_RAY_TRAIN_VERSION, "ray_train_version", TYPE_INT) \
    F(ATTEMPT_SCHEMA_VERSION, "schema_version", TYPE_INT) \
    F(ATTEMPT_RESOURCES, "resources", TYPE_JSON) \
    F(ATTEMPT_GROUP_START_TIME, "worker_group_start_time_s", TYPE_REAL, 0, MERGE_REPLACE) \
    F(ATTEMPT_GROUP_SHUTDOWN_TIME, "worker_group_shutdown_time_s", TYPE_REAL, 0, MERGE_REPLACE) \
    F(ATTEMPT_FAILURE, "failure", TYPE_JSON, IS_DERIVED) \
    F(ATTEMPT_FAILURE_CAUSE, "failure_cause", TYPE_TEXT, IS_DERIVED) \
    F(ATTEMPT_FAILURE_SIGNATURE, "failure_signature", TYPE_TEXT, IS_DERIVED) \
    F(ATTEMPT_FAILURE_NODE_ID, "failure_node_id", TYPE_HEX, IS_DERIVED) \
    F(ATTEMPT_FAILURE_NODE_IP, "failure_node_ip", TYPE_TEXT, IS_DERIVED | IS_HIDDEN) \
    F(ATTEMPT_FAILED_GPU_HOURS, "failed_gpu_hours", TYPE_REAL, IS_DERIVED) \
    F(ATTEMPT_RESTART_CAUSE, "restart_cause", TYPE_TEXT, IS_DERIVED) \
    F(ATTEMPT_WORKER_RESOURCES, "worker_resources", TYPE_JSON, IS_DERIVED | IS_HIDDEN) \
    DIAGNOSIS_FIELDS(F, ATTEMPT) \
    F(ATTEMPT_LOST, "lost_s", TYPE_REAL, IS_DERIVED) \
    F(ATTEMPT_LOST_GPU_HOURS, "lost_gpu_hours", TYPE_REAL, IS_DERIVED)
// clang-format on
FIELD_CONSTANTS(ATTEMPT);

/* Whether it gives resources of its own. If not, ATTEMPT_WORKER_RESOURCES sums its workers'. */
bool attempt_has_bundles(const struct record *attempt);
