#pragma once

#include "store/model/diagnosed.h"

extern const struct kind run_kind;

// clang-format off
#define RUN_FIELDS(F) \
    F(RUN_NAME, "name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME | IS_INDEXED) \
    F(RUN_JOB_ID, "job_id", TYPE_HEX, IS_BRIEF | IS_LINK) \
    F(RUN_CONTROLLER_ACTOR_ID, "controller_actor_id", TYPE_HEX, IS_LINK) \
    F(RUN_STATUS_DETAIL, "status_detail", TYPE_TEXT, IS_BRIEF | IS_SEARCHED, MERGE_WITH_STATUS) \
    F(RUN_LABELS, "labels", TYPE_JSON, 0, MERGE_REPLACE) \
    F(RUN_LEASE, "lease_s", TYPE_REAL, 0, MERGE_REPLACE) \
    F(RUN_HEARTBEAT_TIME, "heartbeat_time", TYPE_TIME, 0, MERGE_GREATEST) \
    F(RUN_RAY_TRAIN_VERSION, "ray_train_version", TYPE_INT) \
    F(RUN_SCHEMA_VERSION, "schema_version", TYPE_INT) \
    F(RUN_CONTROLLER_LOG_FILE_PATH, "controller_log_file_path", TYPE_TEXT) \
    F(RUN_DATASETS, "datasets", TYPE_JSON, 0, MERGE_REPLACE) \
    F(RUN_FRAMEWORK_VERSIONS, "framework_versions", TYPE_JSON) \
    F(RUN_SETTINGS, "run_settings", TYPE_JSON) \
    F(RUN_PANELS, "train_run_panels", TYPE_JSON, IS_COMPRESSED) \
    F(RUN_WORKER_PANELS, "train_worker_panels", TYPE_JSON, IS_COMPRESSED) \
    F(RUN_FAILURE, "failure", TYPE_JSON, IS_DERIVED) \
    F(RUN_FAILURE_CAUSE, "failure_cause", TYPE_TEXT, IS_DERIVED) \
    F(RUN_FAILURE_SIGNATURE, "failure_signature", TYPE_TEXT, IS_DERIVED) \
    F(RUN_RESTARTS, "restarts", TYPE_INT, IS_BRIEF | IS_DERIVED) \
    F(RUN_GOODPUT, "goodput", TYPE_REAL, IS_DERIVED | IS_LIVE) \
    F(RUN_INITIALIZING, "initializing_s", TYPE_REAL, IS_DERIVED | IS_LIVE, \
      .rate = RUN_INITIALIZING_RATE) \
    F(RUN_SCHEDULING, "scheduling_s", TYPE_REAL, IS_DERIVED | IS_LIVE, \
      .rate = RUN_SCHEDULING_RATE) \
    F(RUN_RUNNING, "running_s", TYPE_REAL, IS_DERIVED | IS_LIVE, .rate = RUN_RUNNING_RATE) \
    F(RUN_RESTARTING, "restarting_s", TYPE_REAL, IS_DERIVED | IS_LIVE, \
      .rate = RUN_RESTARTING_RATE) \
    F(RUN_GPUS, "gpus", TYPE_REAL, IS_DERIVED) \
    F(RUN_GPU_HOURS, "gpu_hours", TYPE_REAL, IS_DERIVED | IS_LIVE | IS_INDEXED, \
      .rate = RUN_GPU_RATE) \
    F(RUN_CPU_HOURS, "cpu_hours", TYPE_REAL, IS_DERIVED | IS_LIVE, .rate = RUN_CPU_RATE) \
    F(RUN_RESOURCE_HOURS, "resource_hours", TYPE_JSON, IS_DERIVED | IS_LIVE, \
      .rate = RUN_RESOURCE_RATE) \
    F(RUN_FAILED_GPU_HOURS, "failed_gpu_hours", TYPE_REAL, IS_DERIVED) \
    F(RUN_FAILED_CPU_HOURS, "failed_cpu_hours", TYPE_REAL, IS_DERIVED) \
    F(RUN_FAILED_RESOURCE_HOURS, "failed_resource_hours", TYPE_JSON, IS_DERIVED) \
    F(RUN_GROUP_START_TIME, "worker_group_start_total_time_s", TYPE_REAL, IS_DERIVED) \
    F(RUN_GROUP_SHUTDOWN_TIME, "worker_group_shutdown_total_time_s", TYPE_REAL, IS_DERIVED) \
    F(RUN_COUNTED_UNTIL, "counted_until", TYPE_TIME, IS_DERIVED | IS_HIDDEN) \
    F(RUN_INITIALIZING_RATE, "initializing_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN) \
    F(RUN_SCHEDULING_RATE, "scheduling_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN) \
    F(RUN_RUNNING_RATE, "running_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN) \
    F(RUN_RESTARTING_RATE, "restarting_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN) \
    F(RUN_GPU_RATE, "gpu_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN) \
    F(RUN_CPU_RATE, "cpu_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN) \
    F(RUN_RESOURCE_RATE, "resource_rate", TYPE_JSON, IS_DERIVED | IS_HIDDEN) \
    F(RUN_LAST_STEP, "last_step", TYPE_INT, IS_DERIVED) \
    F(RUN_LAST_PROGRESS_TIME, "last_progress_time", TYPE_TIME, IS_DERIVED) \
    F(RUN_LAST_METRICS, "last_metrics", TYPE_JSON, IS_DERIVED) \
    F(RUN_LAST_CHECKPOINT, "last_checkpoint", TYPE_JSON, IS_DERIVED) \
    F(RUN_STALLED, "stalled", TYPE_BOOL, IS_DERIVED) \
    F(RUN_LOST, "lost_s", TYPE_REAL, IS_DERIVED) \
    F(RUN_LOST_GPU_HOURS, "lost_gpu_hours", TYPE_REAL, IS_DERIVED) \
    F(RUN_STALLED_TIME, "stalled_s", TYPE_REAL, IS_DERIVED | IS_LIVE, .rate = RUN_STALLED_RATE, \
      .since = RUN_STALLED_SINCE) \
    F(RUN_EFFECTIVE_GOODPUT, "effective_goodput", TYPE_REAL, IS_DERIVED | IS_LIVE, \
      .less = RUN_WASTED) \
    F(RUN_WASTED, "wasted_s", TYPE_REAL, IS_DERIVED | IS_LIVE | IS_HIDDEN, \
      .rate = RUN_STALLED_RATE, .since = RUN_STALLED_SINCE) \
    F(RUN_STALLED_RATE, "stalled_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN) \
    F(RUN_STALLED_SINCE, "stalled_since", TYPE_TIME, IS_DERIVED | IS_HIDDEN) \
    F(RUN_WATCHED_UNTIL, "watched_until", TYPE_TIME, IS_DERIVED | IS_HIDDEN) \
    F(RUN_STALLS, "stalls", TYPE_JSON, IS_DERIVED | IS_HIDDEN) \
    F(RUN_LOSSES, "losses", TYPE_JSON, IS_DERIVED | IS_HIDDEN) \
    F(RUN_JOB_LABELS, "job_labels", TYPE_JSON, IS_DERIVED | IS_HIDDEN) \
    F(RUN_LOST_RESOURCE_HOURS, "lost_resource_hours", TYPE_JSON, IS_DERIVED) \
    DIAGNOSIS_FIELDS(F, RUN)
// clang-format on
FIELD_CONSTANTS(RUN);

/* In nanoseconds; 0 if it has none. */
int64_t run_lease(const struct record *run);
