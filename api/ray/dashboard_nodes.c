/* Nodes as Ray's web front end reads them. Keys are in camelCase, those of maps too. */
#include "api/ray/dashboard.h"
#include "store/base/text.h"

/* We keep no figures of hosts. These are the blanks that the front end shows as blanks: without
 * them it makes up zeroes, prints NaN, or fails on a node's own page. */
#define NO_HOST_FIGURES ",\"cpu\":null,\"loadAvg\":[],\"networkSpeed\":[],\"cmdline\":[]"
#define NO_OBJECT_STORE_FIGURES \
    ",\"objectStoreUsedMemory\":\"\",\"objectStoreAvailableMemory\":\"\""

static bool write_raylet(struct ray *ray, const struct record *node, struct error *err)
{
    static const struct ray_column columns[] = {
        {"nodeId", FIELD_ID},
        {"state", FIELD_STATUS},
        {"stateMessage", NODE_STATE_MESSAGE},
        {"nodeManagerAddress", NODE_IP, OR_EMPTY},
        {"nodeManagerHostname", NODE_HOSTNAME, OR_EMPTY},
        {"nodeName", NODE_NAME, OR_EMPTY},
        {"isHeadNode", NODE_IS_HEAD, OR_EMPTY},
        {"resourcesTotal", NODE_RESOURCES_TOTAL, CAMEL_CASE},
        {"labels", NODE_LABELS, CAMEL_CASE},
        {"startTimeMs", FIELD_START_TIME, MS_DIGITS},
        {"endTimeMs", FIELD_END_TIME, MS_DIGITS},
    };
    jw_begin_object(ray->out);
    const bool ok = write_columns(ray, node, SLICE(columns), true, err);
    buffer_puts(ray->out->out, NO_OBJECT_STORE_FIGURES);
    jw_end_object(ray->out);
    return ok;
}

static bool write_node_members(struct ray *ray, const struct record *node, struct error *err)
{
    static const struct ray_column columns[] = {
        {"hostname", NODE_HOSTNAME},
        {"ip", NODE_IP},
        {"raylet", .write = write_raylet},
    };
    const bool ok = write_columns(ray, node, SLICE(columns), true, err);
    buffer_puts(ray->out->out, NO_HOST_FIGURES);
    return ok;
}

static bool write_node(struct ray *ray, const struct record *node, struct error *err)
{
    jw_begin_object(ray->out);
    const bool ok = write_node_members(ray, node, err);
    jw_end_object(ray->out);
    return ok;
}

static bool write_hostnames(struct ray *ray, struct error *err)
{
    struct query query = ray_query(ray, &node_kind);
    struct summary hosts;
    query_where(&query, FIELD_STATUS, value_text("ALIVE"), ray->arena);
    query_exclude(&query, NODE_HOSTNAME, value_null(), ray->arena);
    if (!select_summary(ray->db, &query, NODE_HOSTNAME, &hosts, ray->arena, err))
        return false;
    envelope_begin(ray->out, true, "Node hostname list fetched.");
    jw_begin_array(jw_key(ray->out, "hostNameList"));
    for (size_t i = 0; i < hosts.group_count; i++)
        jw_string(ray->out, hosts.groups[i].key.text);
    jw_end_array(ray->out);
    envelope_end(ray->out);
    return true;
}

bool list_dashboard_nodes(struct ray *ray, struct error *err)
{
    const char *view = call_parameter(ray->call, "view");
    if (view && text_equal(view, "hostNameList"))
        return write_hostnames(ray, err);
    if (!view || !text_equal(view, "summary"))
        return error_invalid(err, "view: expected summary or hostNameList");
    struct rest rest = {{ray_query(ray, &node_kind)}, 1, -1, write_node, "]}}"};
    rest.queries[0].order.field = FIELD_START_TIME;
    query_exclude(&rest.queries[0], FIELD_STATUS, value_null(), ray->arena);
    envelope_begin(ray->out, true, "Node summary fetched.");
    buffer_puts(jw_raw(jw_key(ray->out, "nodeLogicalResources")), "{}");
    jw_begin_array(jw_key(ray->out, "summary"));
    return write_rest(ray, &rest, err);
}

bool get_dashboard_node(struct ray *ray, struct error *err)
{
    const struct value id = value_text(ray->call->id);
    const struct record *node;
    if (!select_exactly(ray->db, &node_kind, ray->cluster, id.text, &node, ray->arena, err))
        return false;
    envelope_begin(ray->out, true, "Node details fetched.");
    jw_begin_object(jw_key(ray->out, "detail"));
    if (!node)
        buffer_puts(jw_raw(jw_key(ray->out, "raylet")), "{\"stateMessage\":null}");
    if (node && !write_node_members(ray, node, err))
        return false;

    struct query processes = ray_query(ray, &process_kind);
    query_where(&processes, PROCESS_NODE_ID, id, ray->arena);
    query_where(&processes, FIELD_STATUS, value_text("ALIVE"), ray->arena);
    query_exclude(&processes, PROCESS_LANGUAGE, value_null(), ray->arena); /* it has figures */
    jw_begin_array(jw_key(ray->out, "workers"));
    if (!visit_all(ray, processes, write_process, err))
        return false;
    jw_end_array(ray->out);
    struct rest rest = keyed_actors(ray, "}}}}");
    query_where(&rest.queries[0], ACTOR_NODE_ID, id, ray->arena);
    return write_rest(ray, &rest, err);
}
