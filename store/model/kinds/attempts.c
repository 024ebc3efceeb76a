#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
                                      ATTEMPT_FIELDS(FIELD_ROW)};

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
    .has_bare_message = true,
    .has_status_index = true,
    .groups_by_cluster = true,
    .owner = &run_kind,
    .owner_field = ATTEMPT_RUN_ID,
    .group_field = ATTEMPT_RESTART_CAUSE,
    .detail_field = ATTEMPT_STATUS_DETAIL,
    .failure_field = ATTEMPT_FAILURE,
    .culprit_field = ATTEMPT_FAILURE_NODE_ID,
    .diagnosis_field = ATTEMPT_FAILURE_CATEGORY,
};

bool attempt_has_bundles(const struct record *attempt)
{
    const char *bundles = record_text(attempt, ATTEMPT_RESOURCES);
    return bundles && strchr(bundles, ':');
}
