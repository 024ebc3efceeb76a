/* A definition says what a thing is, and has no status. A lifecycle event lists transitions, each
 * with its own exact time. Either may come first. */
#include "api/events/pushed.h"

#include "api/events/source.h"
#include "pushed.pb-c.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

struct pushed {
    const void *message; /* the payload, or one of its transitions */
    struct report *report;
    struct mapping *mapping;
    struct arena *arena;
};

struct pushed_type {
    const char *name;
    const char *payload, *snake_case_payload;
    const ProtobufCMessageDescriptor *descriptor;
    const struct kind *kind;
    struct bindings bindings;
    struct bindings transition_bindings;

    /* Optional: what the bindings cannot express. */
    void (*read)(const struct pushed *pushed);
    void (*read_transition)(const struct pushed *pushed);
};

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

static const struct binding actor_definition[] = {
    {FIELD_ID, {"actor_id"}},
    {ACTOR_JOB_ID, {"job_id"}},
    {ACTOR_IS_DETACHED, {"is_detached"}},
    {ACTOR_NAME, {"name"}, KEEPS_ZERO},
    {ACTOR_RAY_NAMESPACE, {"ray_namespace"}},
    {ACTOR_SERIALIZED_RUNTIME_ENV, {"serialized_runtime_env"}},
    {ACTOR_CLASS_NAME, {"class_name"}},
    {ACTOR_REQUIRED_RESOURCES, {"required_resources"}},
    {ACTOR_PLACEMENT_GROUP_ID, {"placement_group_id"}},
    {ACTOR_LABEL_SELECTOR, {"label_selector"}},
    {ACTOR_CALL_SITE, {"call_site"}},
};
static const struct binding actor_lifecycle[] = {{FIELD_ID, {"actor_id"}}};
static const struct binding actor_transition[] = {
    {FIELD_STATUS, {"state"}},
    {ACTOR_NODE_ID, {"node_id"}},
    {ACTOR_WORKER_ID, {"worker_id"}},
    {ACTOR_PID, {"pid"}},
    {ACTOR_PORT, {"port"}},
    {ACTOR_REPR_NAME, {"repr_name"}, KEEPS_ZERO},
    {ACTOR_DEATH_CAUSE, {"death_cause"}},
};

static void read_actor_transition(const struct pushed *pushed)
{
    const Runledger__ActorLifecycleEvent__StateTransition *transition = pushed->message;
    pushed->report->values[ACTOR_EXIT_DETAIL] =
        describe_actor_death(transition->death_cause, pushed->arena);
}

static const struct binding driver_definition[] = {
    {FIELD_ID, {"job_id"}},
    {DRIVER_PID, {"driver_pid"}},
    {DRIVER_NODE_ID, {"driver_node_id"}},
    {DRIVER_ENTRYPOINT, {"entrypoint"}},
    {DRIVER_METADATA, {"config", "metadata"}},
    {DRIVER_RUNTIME_ENV, {"config", "serialized_runtime_env"}},
};
static const struct binding driver_lifecycle[] = {{FIELD_ID, {"job_id"}}};

static void read_driver_submission(const struct pushed *pushed)
{
    const Runledger__DriverJobDefinitionEvent *driver = pushed->message;
    for (size_t i = 0; driver->config && i < driver->config->n_metadata; i++)
        if (text_equal(driver->config->metadata[i]->key, "job_submission_id"))
            driver_link_submission(pushed->report, driver->config->metadata[i]->value,
                                   pushed->arena);
}

static void read_driver_transition(const struct pushed *pushed)
{
    const Runledger__DriverJobLifecycleEvent__StateTransition *transition = pushed->message;
    if (transition->state == RUNLEDGER__DRIVER_JOB_LIFECYCLE_EVENT__STATE__CREATED)
        pushed->report->state = kind_state(&driver_kind, "RUNNING");
    else if (transition->state == RUNLEDGER__DRIVER_JOB_LIFECYCLE_EVENT__STATE__FINISHED)
        pushed->report->state = kind_state(&driver_kind, "ENDED");
}

#define TASK_KEY                                                                      \
    {TASK_TASK_ID, {"task_id"}}, {TASK_ATTEMPT_NUMBER, {"task_attempt"}, KEEPS_ZERO}, \
    {                                                                                 \
        TASK_JOB_ID,                                                                  \
        {                                                                             \
            "job_id"                                                                  \
        }                                                                             \
    }

// clang-format off
#define TASK_DEFINITION \
    TASK_KEY, \
    {TASK_LANGUAGE, {"language"}}, \
    {TASK_PARENT_TASK_ID, {"parent_task_id"}}, \
    {TASK_PLACEMENT_GROUP_ID, {"placement_group_id"}}, \
    {TASK_REQUIRED_RESOURCES, {"required_resources"}}, \
    {TASK_LABEL_SELECTOR, {"label_selector"}}, \
    {TASK_CALL_SITE, {"call_site"}}
// clang-format on

static const struct binding task_definition[] = {
    TASK_DEFINITION, {TASK_TYPE, {"task_type"}}, {TASK_NAME, {"task_name"}}};
static const struct binding actor_task_definition[] = {
    TASK_DEFINITION, {TASK_ACTOR_ID, {"actor_id"}}, {TASK_NAME, {"actor_task_name"}}};
static const struct binding task_lifecycle[] = {
    TASK_KEY,
    {TASK_NODE_ID, {"node_id"}},
    {TASK_WORKER_ID, {"worker_id"}},
    {TASK_WORKER_PID, {"worker_pid"}},
    {TASK_IS_DEBUGGER_PAUSED, {"is_debugger_paused"}},
    {TASK_ERROR_TYPE, {"ray_error_info", "error_type"}},
    {TASK_ERROR_MESSAGE, {"ray_error_info", "error_message"}},
    {TASK_STDOUT_FILE, {"task_log_info", "stdout_file"}},
    {TASK_STDOUT_START, {"task_log_info", "stdout_start"}},
    {TASK_STDOUT_END, {"task_log_info", "stdout_end"}},
    {TASK_STDERR_FILE, {"task_log_info", "stderr_file"}},
    {TASK_STDERR_START, {"task_log_info", "stderr_start"}},
    {TASK_STDERR_END, {"task_log_info", "stderr_end"}},
};
static const struct binding task_transition[] = {{FIELD_STATUS, {"state"}}};
static const struct binding task_profile[] = {
    {PROFILE_TASK_ID, {"task_id"}},
    {PROFILE_ATTEMPT_NUMBER, {"attempt_number"}, KEEPS_ZERO},
    {PROFILE_JOB_ID, {"job_id"}},
    {PROFILE_EVENTS, {"profile_events"}},
};

static struct value qualified(const char *class_name, const char *function, struct arena *arena)
{
    const char *dot = *class_name && *function ? "." : "";
    return *class_name || *function
               ? value_text(arena_printf(arena, "%s%s%s", class_name, dot, function))
               : value_null();
}

static const char *last_part(const char *dotted)
{
    return strrchr(dotted, '.') ? strrchr(dotted, '.') + 1 : dotted;
}

/* As Ray spells it in its files and lists. */
static struct value call_name(const Runledger__FunctionDescriptor *function, struct arena *arena)
{
    const Runledger__PythonFunctionDescriptor *python =
        function ? function->python_function_descriptor : NULL;
    const Runledger__JavaFunctionDescriptor *java =
        function ? function->java_function_descriptor : NULL;
    const Runledger__CppFunctionDescriptor *cpp =
        function ? function->cpp_function_descriptor : NULL;
    if (python)
        return qualified(last_part(python->class_name), last_part(python->function_name), arena);
    if (java)
        return qualified(java->class_name, java->function_name, arena);
    return cpp ? qualified("", cpp->function_name, arena) : value_null();
}

static void read_call(const struct pushed *pushed, const Runledger__FunctionDescriptor *function,
                      char *runtime_env)
{
    Runledger__ExportRuntimeEnvInfo info = RUNLEDGER__EXPORT_RUNTIME_ENV_INFO__INIT;
    info.serialized_runtime_env = runtime_env;
    pushed->report->values[TASK_RUNTIME_ENV_INFO] =
        message_as_value(&info.base, pushed->mapping, pushed->arena);
    pushed->report->values[TASK_FUNC_OR_CLASS_NAME] = call_name(function, pushed->arena);
}

static void read_task(const struct pushed *pushed)
{
    enum { ACTOR_ID_SIZE = 16 };
    const Runledger__TaskDefinitionEvent *task = pushed->message;
    read_call(pushed, task->task_func, task->serialized_runtime_env);
    /* A creation task's id ends with its actor's. */
    if (task->task_type == RUNLEDGER__TASK_TYPE__ACTOR_CREATION_TASK &&
        task->task_id.len > ACTOR_ID_SIZE)
        pushed->report->values[TASK_ACTOR_ID] = id_from_bytes(
            (ProtobufCBinaryData){ACTOR_ID_SIZE,
                                  task->task_id.data + task->task_id.len - ACTOR_ID_SIZE},
            pushed->arena);
}

static void read_actor_task(const struct pushed *pushed)
{
    const Runledger__ActorTaskDefinitionEvent *task = pushed->message;
    read_call(pushed, task->actor_func, task->serialized_runtime_env);
    pushed->report->values[TASK_TYPE] = value_text("ACTOR_TASK");
}

/* The node is the sender's own, except where the owner's last news is that it has placed the task.
 * Only the executor sends a pid. */
static void read_task_place(const struct pushed *pushed)
{
    const Runledger__TaskLifecycleEvent *task = pushed->message;
    const size_t count = task->n_state_transitions;
    const bool is_placement = count && task->state_transitions[count - 1]->state ==
                                           RUNLEDGER__TASK_STATUS__SUBMITTED_TO_WORKER;
    if (!task->worker_pid && !is_placement)
        pushed->report->values[TASK_NODE_ID] = value_null();
}

static void read_profile(const struct pushed *pushed)
{
    const Runledger__ProfileEvents *spans =
        ((const Runledger__TaskProfileEvents *)pushed->message)->profile_events;
    if (spans)
        profile_identify(pushed->report, spans->n_events ? spans->events[0]->start_time : 0,
                         pushed->arena);
}

#define TYPE(name, camel_case, snake_case) \
#name "_EVENT", #camel_case, #snake_case, &runledger__##snake_case##__descriptor

// clang-format off
static const struct pushed_type types[] = {
    {TYPE(NODE_DEFINITION, nodeDefinitionEvent, node_definition_event),
     &node_kind, {SLICE(node_definition)}, .read = read_node_start},
    {TYPE(NODE_LIFECYCLE, nodeLifecycleEvent, node_lifecycle_event),
     &node_kind, {SLICE(node_lifecycle)}, {SLICE(node_transition)}, .read_transition = read_node_transition},
    {TYPE(ACTOR_DEFINITION, actorDefinitionEvent, actor_definition_event),
     &actor_kind, {SLICE(actor_definition)}},
    {TYPE(ACTOR_LIFECYCLE, actorLifecycleEvent, actor_lifecycle_event),
     &actor_kind, {SLICE(actor_lifecycle)}, {SLICE(actor_transition)}, .read_transition = read_actor_transition},
    {TYPE(DRIVER_JOB_DEFINITION, driverJobDefinitionEvent, driver_job_definition_event),
     &driver_kind, {SLICE(driver_definition)}, .read = read_driver_submission},
    {TYPE(DRIVER_JOB_LIFECYCLE, driverJobLifecycleEvent, driver_job_lifecycle_event),
     &driver_kind, {SLICE(driver_lifecycle)}, .read_transition = read_driver_transition},
    {TYPE(TASK_DEFINITION, taskDefinitionEvent, task_definition_event),
     &task_kind, {SLICE(task_definition)}, .read = read_task},
    {TYPE(ACTOR_TASK_DEFINITION, actorTaskDefinitionEvent, actor_task_definition_event),
     &task_kind, {SLICE(actor_task_definition)}, .read = read_actor_task},
    {TYPE(TASK_LIFECYCLE, taskLifecycleEvent, task_lifecycle_event),
     &task_kind, {SLICE(task_lifecycle)}, {SLICE(task_transition)}, .read = read_task_place},
    {TYPE(TASK_PROFILE, taskProfileEvents, task_profile_events),
     &profile_kind, {SLICE(task_profile)}, .read = read_profile},
};
// clang-format on

const struct pushed_type *pushed_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT(types); i++)
        if (text_equal(types[i].name, name))
            return &types[i];
    return NULL;
}

static bool read_time(const char *text, int64_t *time, struct error *err)
{
    return (text && time_parse(text, time) && *time) ||
           error_invalid(err, "timestamp: expected an RFC 3339 time, not \"%.60s\"",
                         text ? text : "");
}

static bool read_transition(const struct pushed_type *type, const struct pushed *pushed,
                            struct error *err)
{
    struct report *report = pushed->report;
    const struct slot stamp = slot_find(pushed->message, (field_path){"timestamp"});
    if (!read_time(*(char **)slot_item(stamp, 0), &report->time, err) ||
        !bindings_read(type->transition_bindings, pushed->message, report, pushed->mapping,
                       pushed->arena, err))
        return false;
    if (type->read_transition)
        type->read_transition(pushed);
    if (!report->state)
        return true;
    if (type->kind == &task_kind)
        task_enter_state(report, report->state, report->time);
    else if (state_is_end(report->state))
        report->values[FIELD_END_TIME] = value_int(report->time);
    else if (!type->kind->timed_by_reports)
        report->values[FIELD_START_TIME] = value_int(report->time);
    return true;
}

/* What the payload says beside its transitions goes with the last of them. */
static bool add_reports(const struct pushed_type *type, struct pushed pushed, struct batch *batch,
                        struct error *err)
{
    const struct report whole = *pushed.report;
    const struct slot transitions = slot_find(pushed.message, (field_path){"state_transitions"});
    const size_t count = transitions.field ? slot_count(transitions) : 0;
    for (size_t i = 0; i < count; i++) {
        struct report report = whole;
        if (i + 1 < count)
            report =
                (type->kind == &task_kind ? task_report_like : report_like)(&whole, pushed.arena);
        pushed.message = *(void **)slot_item(transitions, i);
        pushed.report = &report;
        if (!read_transition(type, &pushed, err))
            return error_in_item(err, i) || error_in_member(err, "stateTransitions");
        batch_add(batch, report);
    }
    if (!count)
        batch_add(batch, whole);
    return true;
}

static bool read_payload(const struct pushed_type *type, const json_t *json, struct report *report,
                         struct mapping *mapping, struct batch *batch, struct error *err)
{
    ProtobufCMessage *payload = message_new(type->descriptor, mapping->arena);
    const struct pushed pushed = {payload, report, mapping, &batch->arena};
    if (!json)
        return error_invalid(err, ": missing");
    if (!message_from_json(mapping, DIALECT_RAY, payload, json, err) ||
        !bindings_read(type->bindings, payload, report, mapping, &batch->arena, err))
        return false;
    if (type->read)
        type->read(&pushed);
    if (type->kind == &task_kind && value_is_set(report->values[TASK_TASK_ID]))
        task_identify(report, &batch->arena);
    if (!value_is_set(report->values[FIELD_ID]))
        return error_invalid(err, "%s: missing",
                             type->kind == &task_kind ? "taskId" : "profileEvents");
    return add_reports(type, pushed, batch, err);
}

bool pushed_event_read(const struct pushed_type *type, const json_t *event, const char *cluster,
                       struct mapping *mapping, struct batch *batch, struct error *err)
{
    const json_t *payload = json_member(event, type->payload);
    struct report report = report_new(type->kind, cluster, NULL, 0, &batch->arena);
    return read_time(json_string_value(json_member(event, "timestamp")), &report.time, err) &&
           (read_payload(type, payload ? payload : json_member(event, type->snake_case_payload),
                         &report, mapping, batch, err) ||
            error_in_member(err, type->payload));
}
