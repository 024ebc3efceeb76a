#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
                                      PROCESS_FIELDS(FIELD_ROW)};

static const struct state states[] = {{"ALIVE", 0}, {"DEAD", RANK_ENDED}};

static const struct rule rules[] = {
    CLUSTER_RULES("DEAD", "Process died"),
    {"node_died", &node_kind, PROCESS_NODE_ID, "DEAD", "Process died because its node died."},
};

const struct kind process_kind = {
    .name = "processes",
    .singular = "process",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .keeps = KEEP_MERGED,
    .job_field = PROCESS_JOB_ID,
    .group_field = PROCESS_WORKER_TYPE,
    .detail_field = PROCESS_EXIT_DETAIL,
};
