#include "api/handlers/handlers.h"
#include "store/model/kinds.h"

bool get_node_resources(struct call *call, struct error *err)
{
    struct record node;
    if (!find_record(call, call->db, &node_kind, &node, err))
        return false;
    buffer_puts(call_json(call).out,
                value_or(node.values[NODE_RESOURCES_TOTAL], value_text("{}")).text);
    return true;
}
