#include "api/ray/tables.h"

#include <inttypes.h>

#include "store/base/encoding.h"
#include "store/base/text.h"

#define BOTH (IN_DETAIL | FILTERS)

/* Ray shows ids in hex, as we do, but leaves the pickled exception in base64. */
static bool write_death_cause(struct ray *ray, const struct record *actor, struct error *err)
{
    json_auto_t *cause = parse_json_field(actor, ACTOR_DEATH_CAUSE);
    json_t *pickle =
        json_member(json_member(cause, "creation_task_failure_context"), "serialized_exception");
    SCOPED(buffer) bytes = {0};
    SCOPED(buffer) base64 = {0};
    if (json_is_string(pickle) &&
        hex_decode(&bytes, json_string_value(pickle), json_string_length(pickle))) {
        base64_encode(&base64, bytes.data, bytes.size);
        json_string_set(pickle, buffer_text(&base64));
    }
    jw_tree(ray->out, cause);
    return true;
}

/* We keep no reasons for restarts, and Ray's SDK takes only a number. */
static bool write_restarts_by_reason(struct ray *ray, const struct record *actor, struct error *err)
{
    jw_string(ray->out, "0");
    return true;
}

static const struct ray_column actor_columns[] = {
    {"actor_id", FIELD_ID, AS_IS, FILTERS},
    {"class_name", ACTOR_CLASS_NAME, OR_EMPTY, FILTERS},
    {"state", FIELD_STATUS, STATE, FILTERS},
    {"job_id", ACTOR_JOB_ID, OR_EMPTY, FILTERS},
    {"name", ACTOR_NAME, OR_EMPTY, FILTERS},
    {"node_id", ACTOR_NODE_ID, AS_IS, FILTERS},
    {"pid", ACTOR_PID, OR_EMPTY, FILTERS},
    {"ray_namespace", ACTOR_RAY_NAMESPACE, OR_EMPTY, FILTERS},
    {"serialized_runtime_env", ACTOR_SERIALIZED_RUNTIME_ENV, OR_EMPTY, IN_DETAIL},
    {"required_resources", ACTOR_REQUIRED_RESOURCES, FLOATS, IN_DETAIL},
    {"death_cause", .flags = IN_DETAIL, write_death_cause},
    {"is_detached", ACTOR_IS_DETACHED, OR_EMPTY, IN_DETAIL},
    {"placement_group_id", ACTOR_PLACEMENT_GROUP_ID, AS_IS, BOTH},
    {"repr_name", ACTOR_REPR_NAME, OR_EMPTY, BOTH},
    {"num_restarts", ACTOR_NUM_RESTARTS, DIGITS, IN_DETAIL},
    {"num_restarts_due_to_lineage_reconstruction", .flags = IN_DETAIL, write_restarts_by_reason},
    {"num_restarts_due_to_node_preemption", .flags = IN_DETAIL, write_restarts_by_reason},
    {"call_site", ACTOR_CALL_SITE, AS_IS, IN_DETAIL},
    {"label_selector", ACTOR_LABEL_SELECTOR, OR_EMPTY, IN_DETAIL},
};
const struct ray_table actor_table = {&actor_kind, SLICE(actor_columns),
                                      .refuses_unknown_status = true};

static const struct ray_column node_columns[] = {
    {"node_id", FIELD_ID, AS_IS, FILTERS},
    {"node_ip", NODE_IP, OR_EMPTY, FILTERS},
    {"is_head_node", NODE_IS_HEAD, OR_EMPTY, FILTERS},
    {"state", FIELD_STATUS, AS_IS, FILTERS},
    {"state_message", NODE_STATE_MESSAGE},
    {"node_name", NODE_NAME, OR_EMPTY, FILTERS},
    {"resources_total", NODE_RESOURCES_TOTAL, FLOATS},
    {"labels", NODE_LABELS, OR_EMPTY},
    {"start_time_ms", FIELD_START_TIME, MS_OR_ZERO, IN_DETAIL},
    {"end_time_ms", FIELD_END_TIME, MS_OR_ZERO, IN_DETAIL},
};
const struct ray_table node_table = {&node_kind, SLICE(node_columns),
                                     .refuses_unknown_status = true,
                                     .defining_field = FIELD_STATUS};

static void write_with_floats_in(struct jw *out, json_t *object, const char *float_key)
{
    const char *key;
    json_t *member;
    jw_begin_object(out);
    json_object_foreach (object, key, member)
        (text_equal(key, float_key) ? write_floats : jw_tree)(jw_key(out, key), member);
    jw_end_object(out);
}

/* Pushed events tell a bundle's node apart from the bundle. */
static void place_bundles(const json_t *bundles, const json_t *placements)
{
    for (size_t i = 0; i < json_array_size(placements); i++) {
        const json_t *placement = json_array_get(placements, i);
        const json_int_t index = json_integer_value(json_member(placement, "bundle_index"));
        json_t *bundle = json_array_get(bundles, (size_t)index);
        if (!json_string_length(json_member(bundle, "node_id")))
            json_object_set(bundle, "node_id", json_member(placement, "node_id"));
    }
}

static bool write_bundles(struct ray *ray, const struct record *group, struct error *err)
{
    json_auto_t *bundles = parse_json_field(group, GROUP_BUNDLES);
    json_auto_t *placements = parse_json_field(group, GROUP_BUNDLE_PLACEMENTS);
    place_bundles(bundles, placements);
    jw_begin_array(ray->out);
    for (size_t i = 0; i < json_array_size(bundles); i++)
        write_with_floats_in(ray->out, json_array_get(bundles, i), "unit_resources");
    jw_end_array(ray->out);
    return true;
}

static bool write_group_stats(struct ray *ray, const struct record *group, struct error *err)
{
    static const struct ray_column pushed[] = {
        {"scheduling_state", GROUP_SCHEDULING_STATE},
        {"scheduling_attempt", GROUP_SCHEDULING_ATTEMPT, OR_EMPTY},
        {"highest_retry_delay_ms", GROUP_HIGHEST_RETRY_DELAY_MS, OR_EMPTY},
    };
    json_auto_t *stats = parse_json_field(group, GROUP_STATS);
    if (stats)
        write_with_floats_in(ray->out, stats, "highest_retry_delay_ms");
    else if (value_is_set(group->values[GROUP_SCHEDULING_STATE]))
        return write_row(ray, group, SLICE(pushed), err);
    else
        jw_null(ray->out);
    return true;
}

static const struct ray_column placement_group_columns[] = {
    {"placement_group_id", FIELD_ID, AS_IS, FILTERS},
    {"name", GROUP_NAME, OR_EMPTY, FILTERS},
    {"creator_job_id", GROUP_JOB_ID, OR_EMPTY, FILTERS},
    {"state", FIELD_STATUS, STATE, FILTERS},
    {"bundles", .flags = IN_DETAIL, write_bundles},
    {"is_detached", GROUP_IS_DETACHED, OR_EMPTY, BOTH},
    {"stats", .flags = IN_DETAIL, write_group_stats},
};
const struct ray_table placement_group_table = {&placement_group_kind,
                                                SLICE(placement_group_columns)};

static bool write_is_alive(struct ray *ray, const struct record *process, struct error *err)
{
    jw_bool(ray->out, !value_equal(process->values[FIELD_STATUS], value_text("DEAD")));
    return true;
}

static bool read_is_alive(const char *text, struct filter *filter, struct arena *arena,
                          struct error *err)
{
    bool is_alive;
    if (!text_to_bool(text, &is_alive))
        return error_invalid(err, "expected true or false, not '%.100s'", text);
    *filter = filter_by_state(&process_kind, is_alive ? "ALIVE" : "DEAD", arena);
    return true;
}

static const char *const worker_types[] = {"WORKER", "DRIVER", "SPILL_WORKER", "RESTORE_WORKER",
                                           NULL};
static const char *const exit_types[] = {"SYSTEM_ERROR",       "INTENDED_SYSTEM_EXIT", "USER_ERROR",
                                         "INTENDED_USER_EXIT", "NODE_OUT_OF_MEMORY",   NULL};
static const char *const reference_types[] = {"UNKNOWN_STATUS",
                                              "ACTOR_HANDLE",
                                              "PINNED_IN_MEMORY",
                                              "LOCAL_REFERENCE",
                                              "USED_BY_PENDING_TASK",
                                              "CAPTURED_IN_OBJECT",
                                              NULL};

/* Ray launches no driver, and says so with the largest 64-bit number. */
static bool write_launch(struct ray *ray, const struct record *process, field_id field)
{
    if (value_equal(process->values[PROCESS_WORKER_TYPE], value_text("DRIVER")))
        buffer_printf(jw_raw(ray->out), "%" PRIu64, UINT64_MAX);
    else
        write_spelt(ray->out, process, field, MS_OR_ZERO);
    return true;
}

static bool write_launch_start(struct ray *ray, const struct record *process, struct error *err)
{
    return write_launch(ray, process, PROCESS_LAUNCH_TIME);
}

static bool write_launch_end(struct ray *ray, const struct record *process, struct error *err)
{
    return write_launch(ray, process, PROCESS_LAUNCHED_TIME);
}

static const struct ray_column process_columns[] = {
    {"worker_id", FIELD_ID, AS_IS, FILTERS},
    {"is_alive", FIELD_STATUS, AS_IS, FILTERS, write_is_alive},
    {"worker_type", PROCESS_WORKER_TYPE, OR_FIRST_WORD, FILTERS, .words = worker_types},
    {"exit_type", PROCESS_EXIT_TYPE, AS_IS, FILTERS, .words = exit_types},
    {"node_id", PROCESS_NODE_ID, OR_EMPTY, FILTERS},
    {"ip", PROCESS_IP, OR_EMPTY, FILTERS},
    {"pid", PROCESS_PID, OR_EMPTY, FILTERS},
    {"exit_detail", PROCESS_EXIT_DETAIL, AS_IS, IN_DETAIL},
    {"worker_launch_time_ms", .flags = IN_DETAIL, write_launch_start},
    {"worker_launched_time_ms", .flags = IN_DETAIL, write_launch_end},
    {"start_time_ms", FIELD_START_TIME, MS_OR_ZERO, IN_DETAIL},
    {"end_time_ms", FIELD_END_TIME, MS_OR_ZERO, IN_DETAIL},
    {"debugger_port", .spelling = NOT_RECORDED, BOTH},
    {"num_paused_threads", .spelling = NOT_RECORDED, BOTH},
};
const struct ray_table process_table = {&process_kind, SLICE(process_columns), read_is_alive,
                                        .defining_field = PROCESS_WORKER_TYPE};

static bool write_object_size(struct ray *ray, const struct record *object, struct error *err)
{
    jw_int(ray->out, value_or(object->values[OBJECT_OBJECT_SIZE], value_int(-1)).integer);
    return true;
}

static const struct ray_column object_columns[] = {
    {"object_id", OBJECT_OBJECT_ID, OR_EMPTY, FILTERS},
    {"object_size", OBJECT_OBJECT_SIZE, AS_IS, FILTERS, write_object_size},
    {"task_status", FIELD_STATUS, STATE, FILTERS},
    {"attempt_number", OBJECT_ATTEMPT_NUMBER, OR_EMPTY, FILTERS},
    {"reference_type", OBJECT_REFERENCE_TYPE, OR_FIRST_WORD, FILTERS, .words = reference_types},
    {"call_site", OBJECT_CALL_SITE, OR_EMPTY, FILTERS},
    {"type", OBJECT_TYPE, OR_FIRST_WORD, FILTERS, .words = worker_types},
    {"pid", OBJECT_PID, OR_EMPTY, FILTERS},
    {"ip", OBJECT_IP, OR_EMPTY, FILTERS},
};
const struct ray_table object_table = {&object_kind, SLICE(object_columns), .warns_with_null = true,
                                       .find_warning = find_objects_warning};

const char *object_reference_type(const struct record *object)
{
    const struct ray_column *column = object_columns;
    while (column->field != OBJECT_REFERENCE_TYPE)
        column++;
    return column_word(column, object);
}
