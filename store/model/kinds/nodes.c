#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
    [NODE_IP] = {"node_ip", TYPE_TEXT, IS_BRIEF | IS_SEARCHED},
    [NODE_NAME] = {"node_name", TYPE_TEXT, IS_SEARCHED},
    [NODE_IS_HEAD] = {"is_head_node", TYPE_BOOL, IS_BRIEF},
    [NODE_STATE_MESSAGE] = {"state_message", TYPE_TEXT, IS_BRIEF | IS_SEARCHED, MERGE_WITH_STATUS},
    [NODE_RESOURCES_TOTAL] = {"resources_total", TYPE_JSON},
    [NODE_LABELS] = {"labels", TYPE_JSON},
    [NODE_DEATH_INFO] = {"death_info", TYPE_JSON, 0, MERGE_WITH_STATUS},
    [NODE_HOSTNAME] = {"hostname", TYPE_TEXT, IS_BRIEF | IS_SEARCHED},
};

static const struct state states[] = {{"ALIVE", 0}, {"DEAD", RANK_ENDED}};

static const struct rule rules[] = {CLUSTER_RULES("DEAD", "Node died")};

const struct kind node_kind = {
    .name = "nodes",
    .singular = "node",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .detail_field = NODE_STATE_MESSAGE,
};
