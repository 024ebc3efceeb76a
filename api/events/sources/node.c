#include "api/events/source.h"
#include "store/model/kinds.h"

static const struct binding bindings[] = {
    {FIELD_ID, {"node_id"}},
    {FIELD_STATUS, {"state"}},
    {FIELD_START_TIME, {"start_time_ms"}, IN_MILLISECONDS},
    {FIELD_END_TIME, {"end_time_ms"}, IN_MILLISECONDS},
    {NODE_IP, {"node_manager_address"}},
    {NODE_NAME, {"node_name"}},
    {NODE_IS_HEAD, {"is_head_node"}},
    {NODE_RESOURCES_TOTAL, {"resources_total"}},
    {NODE_LABELS, {"labels"}},
    {NODE_DEATH_INFO, {"death_info"}},
};

struct value describe_node_death(int reason, const char *message, struct arena *arena)
{
    static const char *const by_reason[] = {
        "",
        "Expected termination",
        "Unexpected termination",
        "Terminated due to preemption",
        "Terminated due to idle (no Ray activity)",
    };
    const char *cause = reason >= 0 && (size_t)reason < COUNT(by_reason) ? by_reason[reason] : "";
    if (!*cause && !*message)
        return value_null();
    return value_text(
        arena_printf(arena, "%s%s%s", cause, *cause && *message ? ": " : "", message));
}

static bool read_state_message(struct reading *reading, struct error *err)
{
    const Runledger__ExportNodeData *node = reading->payload;
    if (node->death_info && !value_is_set(reading->report.values[NODE_STATE_MESSAGE]))
        reading->report.values[NODE_STATE_MESSAGE] =
            describe_node_death((int)node->death_info->reason, node->death_info->reason_message,
                                &reading->batch->arena);
    return true;
}

static void write_state_message(struct writing *writing)
{
    if (value_is_set(writing->item->report.values[NODE_DEATH_INFO]))
        field_set_remove(&writing->left_over, NODE_STATE_MESSAGE);
}

const struct source node_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_NODE,
    "node_event_data",
    &node_kind,
    {SLICE(bindings)},
    read_state_message,
    write_state_message,
};
