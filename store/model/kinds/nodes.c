#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST), NODE_FIELDS(FIELD_ROW)};

static const struct state states[] = {{"ALIVE", 0}, {"DEAD", RANK_ENDED}};

static const struct rule rules[] = {CLUSTER_RULES("DEAD", "Node died")};

const struct kind node_kind = {
    .name = "nodes",
    .singular = "node",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .worker_link = WORKER_NODE_ID,
    .detail_field = NODE_STATE_MESSAGE,
};
