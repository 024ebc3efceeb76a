#include "api/events/pushed_type.h"

// clang-format off
#define TASK_KEY \
    {TASK_TASK_ID, {"task_id"}}, \
    {TASK_ATTEMPT_NUMBER, {"task_attempt"}, KEEPS_ZERO}, \
    {TASK_JOB_ID, {"job_id"}}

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
    {TASK_STDOUT_START, {"task_log_info", "stdout_start"}, KEEPS_ZERO},
    {TASK_STDOUT_END, {"task_log_info", "stdout_end"}, KEEPS_ZERO},
    {TASK_STDERR_FILE, {"task_log_info", "stderr_file"}},
    {TASK_STDERR_START, {"task_log_info", "stderr_start"}, KEEPS_ZERO},
    {TASK_STDERR_END, {"task_log_info", "stderr_end"}, KEEPS_ZERO},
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

static void identify(const struct pushed *pushed)
{
    if (value_is_set(pushed->report->values[TASK_TASK_ID]))
        task_identify(pushed->report, pushed->arena);
}

static void read_call(const struct pushed *pushed, const Runledger__FunctionDescriptor *function,
                      char *runtime_env)
{
    Runledger__ExportRuntimeEnvInfo info = RUNLEDGER__EXPORT_RUNTIME_ENV_INFO__INIT;
    info.serialized_runtime_env = runtime_env;
    identify(pushed);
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

static void enter_state(const struct pushed *pushed)
{
    if (pushed->report->state)
        task_enter_state(pushed->report, pushed->report->state, pushed->report->time);
}

static void read_place_and_logs(const struct pushed *pushed)
{
    const Runledger__TaskLifecycleEvent *task = pushed->message;
    read_task_place(pushed);
    task_drop_unsaid_offsets(pushed->report, (const ProtobufCMessage *)task->task_log_info, NULL);
}

static void read_profile(const struct pushed *pushed)
{
    const Runledger__ProfileEvents *spans =
        ((const Runledger__TaskProfileEvents *)pushed->message)->profile_events;
    if (spans)
        profile_identify(pushed->report, spans->n_events ? spans->events[0]->start_time : 0,
                         pushed->arena);
}

const struct pushed_type task_definition_type = {
    PUSHED_TYPE(TASK_DEFINITION, taskDefinitionEvent, task_definition_event),
    &task_kind,
    {SLICE(task_definition)},
    .read = read_task,
    .id_member = "taskId",
    .brings_tasks = true,
};

const struct pushed_type actor_task_definition_type = {
    PUSHED_TYPE(ACTOR_TASK_DEFINITION, actorTaskDefinitionEvent, actor_task_definition_event),
    &task_kind,
    {SLICE(actor_task_definition)},
    .read = read_actor_task,
    .id_member = "taskId",
    .brings_tasks = true,
};

const struct pushed_type task_lifecycle_type = {
    PUSHED_TYPE(TASK_LIFECYCLE, taskLifecycleEvent, task_lifecycle_event),
    &task_kind,
    {SLICE(task_lifecycle)},
    {SLICE(task_transition)},
    .read = identify,
    .read_transition = enter_state,
    .read_last = read_place_and_logs,
    .report_like = task_report_like,
    .id_member = "taskId",
    .brings_tasks = true,
};

const struct pushed_type task_profile_type = {
    PUSHED_TYPE(TASK_PROFILE, taskProfileEvents, task_profile_events),
    &profile_kind,
    {SLICE(task_profile)},
    .read = read_profile,
    .id_member = "profileEvents",
};
