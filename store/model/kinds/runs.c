#include "store/base/timestamp.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
    [RUN_NAME] = {"name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED},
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
    [RUN_PANELS] = {"train_run_panels", TYPE_JSON},
    [RUN_WORKER_PANELS] = {"train_worker_panels", TYPE_JSON},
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
    .job_field = RUN_JOB_ID,
    .detail_field = RUN_STATUS_DETAIL,
    .pulse_field = RUN_HEARTBEAT_TIME,
};

int64_t run_lease(const struct record *run)
{
    const double lease = run->values[RUN_LEASE].real * (double)SECOND;
    return lease > 0 ? (int64_t)MIN(lease, (double)DURATION_MAX) : 0;
}
