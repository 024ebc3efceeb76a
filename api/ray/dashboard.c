/* The routes that only Ray's web front end reads. Their keys are in camelCase, those of maps too.
 */
#include "api/ray/dashboard.h"

#include "api/parameters.h"
#include "api/ray/tables.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

static bool is_state(const struct report *report, const char *name)
{
    return text_equal(report->state->name, name);
}

/* Of its last change, once it has been started. */
bool write_actor_timestamp(struct ray *ray, const struct record *actor, struct error *err)
{
    struct moment *moments;
    const size_t count = record_timeline(actor, &moments, ray->arena);
    const struct state *started = kind_state(&actor_kind, "ALIVE");
    const bool has_changed = count && moments[count - 1].report->state->rank >= started->rank;
    jw_int(ray->out, has_changed ? moments[count - 1].time / MILLISECOND : 0);
    return true;
}

/* For Ray an actor starts when it first comes alive. A poll gives us just that time. */
static bool write_actor_start(struct ray *ray, const struct record *actor, struct error *err)
{
    int64_t start =
        value_is_set(actor->values[ACTOR_PID]) ? actor->values[FIELD_START_TIME].integer : 0;
    for (size_t i = actor->transition_count; i-- > 0;)
        if (is_state(actor->transitions[i], "ALIVE") &&
            actor->transitions[i]->origin == ORIGIN_EVENT)
            start = actor->transitions[i]->time;
    jw_int(ray->out, start / MILLISECOND);
    return true;
}

static bool write_address(struct ray *ray, const struct record *actor, struct error *err)
{
    static const struct ray_column columns[] = {
        {"nodeId", ACTOR_NODE_ID, OR_NIL_ID},
        {"workerId", ACTOR_WORKER_ID, OR_NIL_ID},
        {"ipAddress", ACTOR_IP_ADDRESS, OR_EMPTY},
        {"port", ACTOR_PORT, OR_EMPTY},
    };
    return write_row(ray, actor, SLICE(columns), err);
}

static bool write_exit_detail(struct ray *ray, const struct record *actor, struct error *err)
{
    jw_string(ray->out, value_or(actor->values[ACTOR_EXIT_DETAIL], value_text("-")).text);
    return true;
}

/* In a placement group, "CPU" is asked for as "CPU_group_<id>" and perhaps "CPU_group_0_<id>". */
static bool write_plain_resources(struct ray *ray, const struct record *actor, struct error *err)
{
    json_auto_t *resources = parse_json_field(actor, ACTOR_REQUIRED_RESOURCES);
    json_auto_t *plain = json_object();
    const char *key;
    json_t *amount;
    json_object_foreach (resources, key, amount) {
        const char *suffix = strstr(key, "_group_");
        if (!text_starts_with(key, "bundle_group_"))
            json_object_setn(plain, key, suffix ? (size_t)(suffix - key) : strlen(key), amount);
    }
    jw_begin_object(ray->out);
    json_object_foreach (plain, key, amount)
        write_floats(write_camel_case_key(ray->out, key, strlen(key)), amount);
    jw_end_object(ray->out);
    return true;
}

static bool write_core_worker_stats(struct ray *ray, const struct record *process,
                                    struct error *err)
{
    const char *stats = record_text(process, PROCESS_CORE_WORKER_STATS);
    buffer_printf(jw_raw(ray->out), stats ? "[%s]" : "null", stats);
    return true;
}

bool write_process(struct ray *ray, const struct record *process, struct error *err)
{
    static const struct ray_column columns[] = {
        {"pid", PROCESS_PID},
        {"jobId", PROCESS_JOB_ID},
        {"language", PROCESS_LANGUAGE},
        {"cmdline", PROCESS_CMDLINE},
        {"cpuTimes", PROCESS_CPU_TIMES},
        {"cpuPercent", PROCESS_CPU_PERCENT},
        {"memoryInfo", PROCESS_MEMORY_INFO},
        {"coreWorkerStats", .write = write_core_worker_stats},
    };
    return write_row(ray, process, SLICE(columns), err);
}

static bool write_process_stats(struct ray *ray, const struct record *actor, struct error *err)
{
    const char *worker = actor->phase == PHASE_OPEN ? record_text(actor, ACTOR_WORKER_ID) : NULL;
    const struct record *process = NULL;
    if (worker &&
        !select_exactly(ray->db, &process_kind, ray->cluster, worker, &process, ray->arena, err))
        return false;
    if (process && record_text(process, PROCESS_MEMORY_INFO))
        return write_process(ray, process, err);
    jw_null(ray->out);
    return true;
}

static bool write_empty_list(struct ray *ray, const struct record *record, struct error *err)
{
    buffer_puts(jw_raw(ray->out), "[]");
    return true;
}

static bool write_actor(struct ray *ray, const struct record *actor, struct error *err)
{
    static const struct ray_column columns[] = {
        {"actorId", FIELD_ID},
        {"jobId", ACTOR_JOB_ID, OR_EMPTY},
        {"address", .write = write_address},
        {"name", ACTOR_NAME, OR_EMPTY},
        {"className", ACTOR_CLASS_NAME, OR_EMPTY},
        {"actorClass", ACTOR_CLASS_NAME, OR_EMPTY},
        {"state", .write = write_actor_state},
        {"numRestarts", ACTOR_NUM_RESTARTS, DIGITS},
        {"timestamp", .write = write_actor_timestamp},
        {"pid", ACTOR_PID, OR_EMPTY},
        {"startTime", .write = write_actor_start},
        {"endTime", FIELD_END_TIME, MS_OR_ZERO},
        {"reprName", ACTOR_REPR_NAME, OR_EMPTY},
        {"labelSelector", ACTOR_LABEL_SELECTOR, CAMEL_CASE},
        {"exitDetail", .write = write_exit_detail},
        {"requiredResources", .write = write_plain_resources},
        {"processStats", .write = write_process_stats},
        {"gpus", .write = write_empty_list},
        {"mem", .write = write_empty_list},
    };
    jw_begin_object(ray->out);
    const bool ok = write_columns(ray, actor, SLICE(columns), true, err);
    if (record_text(actor, ACTOR_PLACEMENT_GROUP_ID))
        jw_string(jw_key(ray->out, "placementGroupId"),
                  record_text(actor, ACTOR_PLACEMENT_GROUP_ID));
    jw_end_object(ray->out);
    return ok;
}

static bool write_keyed_actor(struct ray *ray, const struct record *actor, struct error *err)
{
    jw_key(ray->out, record_id(actor));
    return write_actor(ray, actor, err);
}

static struct rest keyed_actors(const struct ray *ray, const char *closing)
{
    struct rest rest = {{ray_query(ray, &actor_kind)}, 1, -1, write_keyed_actor, closing};
    rest.queries[0].with_history = true;
    jw_begin_object(jw_key(ray->out, "actors"));
    return rest;
}

bool list_logical_actors(struct ray *ray, struct error *err)
{
    const char *given = call_parameter(ray->call, "ids");
    envelope_begin(ray->out, true, "All actors fetched.");
    const struct rest rest = keyed_actors(ray, "}}}");
    if (!given)
        return write_rest(ray, &rest, err);

    struct value *ids;
    const size_t count = split_list(given, &ids, ray->arena);
    json_auto_t *done = json_object();
    for (size_t i = 0; i < count; i++) {
        const struct record *actor;
        if (json_object_get(done, ids[i].text))
            continue;
        json_object_set_new(done, ids[i].text, json_true());
        if (!select_exactly(ray->db, &actor_kind, ray->cluster, ids[i].text, &actor, ray->arena,
                            err) ||
            (actor && !write_keyed_actor(ray, actor, err)))
            return false;
        if (!actor)
            jw_null(jw_key(ray->out, ids[i].text));
    }
    buffer_puts(ray->out->out, rest.closing);
    return true;
}

bool get_logical_actor(struct ray *ray, struct error *err)
{
    const struct record *actor;
    if (!select_exactly(ray->db, &actor_kind, ray->cluster, ray->call->id, &actor, ray->arena, err))
        return false;
    envelope_begin(ray->out, true, "Actor details fetched.");
    jw_key(ray->out, "detail");
    if (!actor)
        jw_null(ray->out);
    const bool ok = !actor || write_actor(ray, actor, err);
    envelope_end(ray->out);
    return ok;
}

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
    return write_row(ray, node, SLICE(columns), err);
}

static const struct ray_column node_columns[] = {
    {"hostname", NODE_HOSTNAME},
    {"ip", NODE_IP},
    {"raylet", .write = write_raylet},
};

static bool write_node(struct ray *ray, const struct record *node, struct error *err)
{
    return write_row(ray, node, SLICE(node_columns), err);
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
    if (node && !write_columns(ray, node, SLICE(node_columns), true, err))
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
