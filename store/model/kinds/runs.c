#include "store/base/timestamp.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
    [RUN_NAME] = {"name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME},
    [RUN_JOB_ID] = {"job_id", TYPE_HEX, IS_BRIEF | IS_LINK},
    [RUN_CONTROLLER_ACTOR_ID] = {"controller_actor_id", TYPE_HEX, IS_LINK},
    [RUN_STATUS_DETAIL] = {"status_detail", TYPE_TEXT, IS_BRIEF | IS_SEARCHED, MERGE_WITH_STATUS},
    [RUN_LABELS] = {"labels", TYPE_JSON, 0, MERGE_REPLACE},
    [RUN_LEASE] = {"lease_s", TYPE_REAL, 0, MERGE_REPLACE},
    [RUN_HEARTBEAT_TIME] = {"heartbeat_time", TYPE_TIME, 0, MERGE_GREATEST},
    [RUN_RAY_TRAIN_VERSION] = {"ray_train_version", TYPE_INT},
    [RUN_SCHEMA_VERSION] = {"schema_version", TYPE_INT},
    [RUN_CONTROLLER_LOG_FILE_PATH] = {"controller_log_file_path", TYPE_TEXT},
    [RUN_DATASETS] = {"datasets", TYPE_JSON, 0, MERGE_REPLACE},
    [RUN_FRAMEWORK_VERSIONS] = {"framework_versions", TYPE_JSON},
    [RUN_SETTINGS] = {"run_settings", TYPE_JSON},
    [RUN_PANELS] = {"train_run_panels", TYPE_JSON, IS_COMPRESSED},
    [RUN_WORKER_PANELS] = {"train_worker_panels", TYPE_JSON, IS_COMPRESSED},
    [RUN_FAILURE] = {"failure", TYPE_JSON, IS_DERIVED},
    [RUN_FAILURE_CAUSE] = {"failure_cause", TYPE_TEXT, IS_DERIVED},
    [RUN_FAILURE_SIGNATURE] = {"failure_signature", TYPE_TEXT, IS_DERIVED},
    [RUN_RESTARTS] = {"restarts", TYPE_INT, IS_BRIEF | IS_DERIVED},
    [RUN_GOODPUT] = {"goodput", TYPE_REAL, IS_DERIVED | IS_LIVE},
    [RUN_INITIALIZING] = {"initializing_s", TYPE_REAL, IS_DERIVED | IS_LIVE,
                          .rate = RUN_INITIALIZING_RATE},
    [RUN_SCHEDULING] = {"scheduling_s", TYPE_REAL, IS_DERIVED | IS_LIVE,
                        .rate = RUN_SCHEDULING_RATE},
    [RUN_RUNNING] = {"running_s", TYPE_REAL, IS_DERIVED | IS_LIVE, .rate = RUN_RUNNING_RATE},
    [RUN_RESTARTING] = {"restarting_s", TYPE_REAL, IS_DERIVED | IS_LIVE,
                        .rate = RUN_RESTARTING_RATE},
    [RUN_GPUS] = {"gpus", TYPE_REAL, IS_DERIVED},
    [RUN_GPU_HOURS] = {"gpu_hours", TYPE_REAL, IS_DERIVED | IS_LIVE, .rate = RUN_GPU_RATE},
    [RUN_CPU_HOURS] = {"cpu_hours", TYPE_REAL, IS_DERIVED | IS_LIVE, .rate = RUN_CPU_RATE},
    [RUN_RESOURCE_HOURS] = {"resource_hours", TYPE_JSON, IS_DERIVED | IS_LIVE,
                            .rate = RUN_RESOURCE_RATE},
    [RUN_FAILED_GPU_HOURS] = {"failed_gpu_hours", TYPE_REAL, IS_DERIVED},
    [RUN_FAILED_CPU_HOURS] = {"failed_cpu_hours", TYPE_REAL, IS_DERIVED},
    [RUN_FAILED_RESOURCE_HOURS] = {"failed_resource_hours", TYPE_JSON, IS_DERIVED},
    [RUN_GROUP_START_TIME] = {"worker_group_start_total_time_s", TYPE_REAL, IS_DERIVED},
    [RUN_GROUP_SHUTDOWN_TIME] = {"worker_group_shutdown_total_time_s", TYPE_REAL, IS_DERIVED},
    [RUN_COUNTED_UNTIL] = {"counted_until", TYPE_TIME, IS_DERIVED | IS_HIDDEN},
    [RUN_INITIALIZING_RATE] = {"initializing_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN},
    [RUN_SCHEDULING_RATE] = {"scheduling_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN},
    [RUN_RUNNING_RATE] = {"running_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN},
    [RUN_RESTARTING_RATE] = {"restarting_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN},
    [RUN_GPU_RATE] = {"gpu_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN},
    [RUN_CPU_RATE] = {"cpu_rate", TYPE_REAL, IS_DERIVED | IS_HIDDEN},
    [RUN_RESOURCE_RATE] = {"resource_rate", TYPE_JSON, IS_DERIVED | IS_HIDDEN},
};

static const struct state states[] = {
    {"INITIALIZING", 0}, {"SCHEDULING", 1},        {"RUNNING", 1},          {"RESTARTING", 1},
    {"RESIZING", 1},     {"FINISHED", RANK_ENDED}, {"ERRORED", RANK_ENDED}, {"ABORTED", RANK_ENDED},
};

static const struct rule rules[] = {
    CLUSTER_RULES("ABORTED", "Run aborted"),
    {"controller_died", &actor_kind, RUN_CONTROLLER_ACTOR_ID, "ABORTED", DETAIL_DRIVER_DIED},
};

const struct kind run_kind = {
    .name = "runs",
    .singular = "run",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .has_span_indexes = true,
    .has_status_index = true,
    .job_field = RUN_JOB_ID,
    .detail_field = RUN_STATUS_DETAIL,
    .counted_until_field = RUN_COUNTED_UNTIL,
    .last_heard_field = RUN_HEARTBEAT_TIME,
};

int64_t run_lease(const struct record *run)
{
    const double lease = run->values[RUN_LEASE].real * (double)SECOND;
    return lease > 0 ? (int64_t)MIN(lease, (double)DURATION_MAX) : 0;
}
