#pragma once

#include "store/model/record.h"

extern const struct kind node_kind;

// clang-format off
#define NODE_FIELDS(F) \
    F(NODE_IP, "node_ip", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(NODE_NAME, "node_name", TYPE_TEXT, IS_SEARCHED) \
    F(NODE_IS_HEAD, "is_head_node", TYPE_BOOL, IS_BRIEF) \
    F(NODE_STATE_MESSAGE, "state_message", TYPE_TEXT, IS_BRIEF | IS_SEARCHED, MERGE_WITH_STATUS) \
    F(NODE_RESOURCES_TOTAL, "resources_total", TYPE_JSON) \
    F(NODE_LABELS, "labels", TYPE_JSON) \
    F(NODE_DEATH_INFO, "death_info", TYPE_JSON, 0, MERGE_WITH_STATUS) \
    F(NODE_HOSTNAME, "hostname", TYPE_TEXT, IS_BRIEF | IS_SEARCHED)
// clang-format on
FIELD_CONSTANTS(NODE);
