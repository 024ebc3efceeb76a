#include "api/events/pushed_type.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

static const struct binding node_definition[] = {
    {FIELD_ID, {"node_id"}},   {NODE_IP, {"node_ip_address"}}, {NODE_NAME, {"node_name"}},
    {NODE_LABELS, {"labels"}}, {NODE_HOSTNAME, {"hostname"}},
};
static const struct binding node_lifecycle[] = {{FIELD_ID, {"node_id"}}};
static const struct binding node_transition[] = {{FIELD_STATUS, {"state"}},
                                                 {NODE_RESOURCES_TOTAL, {"resources"}},
                                                 {NODE_DEATH_INFO, {"death_info"}}};

static void read_node_start(const struct pushed *pushed)
{
    const Runledger__NodeDefinitionEvent *node = pushed->message;
    int64_t start;
    if (time_parse(node->start_timestamp, &start) && start)
        pushed->report->values[FIELD_START_TIME] = value_int(start);
}

static void read_node_transition(const struct pushed *pushed)
{
    const Runledger__NodeLifecycleEvent__StateTransition *transition = pushed->message;
    struct value *values = pushed->report->values;
    for (size_t i = 0; i < transition->n_resources; i++)
        values[NODE_IS_HEAD] =
            value_int(values[NODE_IS_HEAD].integer ||
                      text_equal(transition->resources[i]->key, "node:__internal_head__"));
    if (transition->death_info)
        values[NODE_STATE_MESSAGE] =
            describe_node_death((int)transition->death_info->reason,
                                transition->death_info->reason_message, pushed->arena);
}

const struct pushed_type node_definition_type = {
    PUSHED_TYPE(NODE_DEFINITION, nodeDefinitionEvent, node_definition_event),
    &node_kind,
    {SLICE(node_definition)},
    .read = read_node_start,
};

const struct pushed_type node_lifecycle_type = {
    PUSHED_TYPE(NODE_LIFECYCLE, nodeLifecycleEvent, node_lifecycle_event),
    &node_kind,
    {SLICE(node_lifecycle)},
    {SLICE(node_transition)},
    .read_transition = read_node_transition,
    .start_state = "ALIVE",
};
