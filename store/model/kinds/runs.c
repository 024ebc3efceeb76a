#include "store/base/timestamp.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/model/labels.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
                                      RUN_FIELDS(FIELD_ROW)};

static const struct state states[] = {
    {"INITIALIZING", 0}, {"SCHEDULING", 1},        {"RUNNING", 1},          {"RESTARTING", 1},
    {"RESIZING", 1},     {"FINISHED", RANK_ENDED}, {"ERRORED", RANK_ENDED}, {"ABORTED", RANK_ENDED},
};

static const struct rule rules[] = {
    CLUSTER_RULES("ABORTED", "Run aborted"),
    {"controller_died", &actor_kind, RUN_CONTROLLER_ACTOR_ID, "ABORTED", DETAIL_DRIVER_DIED},
};

static void derive(struct record *run, struct arena *arena)
{
    struct value *values = run->values;
    values[RUN_LABELS] = labels_join(values[RUN_LABELS], values[RUN_JOB_LABELS], arena);
}

const struct kind run_kind = {
    .name = "runs",
    .singular = "run",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .has_bare_message = true,
    .lease_field = RUN_LEASE,
    .has_span_indexes = true,
    .has_status_index = true,
    .job_field = RUN_JOB_ID,
    .detail_field = RUN_STATUS_DETAIL,
    .failure_field = RUN_FAILURE,
    .diagnosis_field = RUN_FAILURE_CATEGORY,
    .counted_until_field = RUN_COUNTED_UNTIL,
    .last_heard_field = RUN_HEARTBEAT_TIME,
    .metrics_field = RUN_LAST_METRICS,
    .config_field = RUN_SETTINGS,
    .config_root = "train_loop_config",
    .derive = derive,
};

int64_t run_lease(const struct record *run)
{
    const double lease = run->values[RUN_LEASE].real * (double)SECOND;
    return lease > 0 ? (int64_t)MIN(lease, (double)DURATION_MAX) : 0;
}
