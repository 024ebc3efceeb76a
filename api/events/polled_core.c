/* Rows of Ray's state API and of its dashboard's own routes. */
#include "api/events/polled_row.h"
#include "api/events/source.h"
#include "store/base/encoding.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

#define MS .flags = IN_MILLISECONDS
#define ZERO .flags = KEEPS_ZERO
#define READ_ROW(kind, columns, report) \
    polled_read(polled, polled->row, kind, SLICE(columns), report, err)

enum { JOB_ID_DIGITS = 8 };

static bool is_text(const json_t *json, const char *text)
{
    return json_is_string(json) && text_equal(json_string_value(json), text);
}

/* Through its message, a structure comes out just as it does from an event. NULL if it is absent.
 */
static const void *read_structure(const struct polled *polled, const char *name,
                                  const ProtobufCMessageDescriptor *descriptor, struct value *value)
{
    const json_t *json = json_member(polled->row, name);
    ProtobufCMessage *message = message_new(descriptor, polled->mapping->arena);
    struct error ignored;
    if (!json_object_size(json))
        return NULL;
    const bool fits = message_from_json(polled->mapping, DIALECT_OURS, message, json, &ignored);
    *value = fits ? message_as_value(message, polled->mapping, &polled->batch->arena)
                  : json_to_text(json, &polled->batch->arena);
    return fits ? message : NULL;
}

/* Ray calls every driver that is gone SUCCEEDED, however it went. */
static bool read_driver(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "job_id"},
        {DRIVER_PID, "driver_info", "pid"},
        {DRIVER_IP_ADDRESS, "driver_info", "node_ip_address"},
        {FIELD_START_TIME, "start_time", MS},
        {FIELD_END_TIME, "end_time", MS},
        {DRIVER_ENTRYPOINT, "entrypoint"},
        {DRIVER_METADATA, "metadata"},
        {DRIVER_RUNTIME_ENV, "runtime_env"},
    };
    struct report driver;
    if (!READ_ROW(&driver_kind, columns, &driver))
        return false;
    const bool runs = is_text(json_member(polled->row, "status"), "RUNNING");
    driver.state = kind_state(&driver_kind, runs ? "RUNNING" : "ENDED");
    return polled_add(polled, driver, err);
}

/* Of a submission's driver Ray lists only who it is. It ends with the submission, by inference. */
static bool read_submitted_driver(const struct polled *polled, const struct report *job,
                                  struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "job_id"},
        {DRIVER_PID, "driver_info", "pid"},
        {DRIVER_IP_ADDRESS, "driver_info", "node_ip_address"},
    };
    struct report driver;
    if (!READ_ROW(&driver_kind, columns, &driver))
        return false;
    driver.values[DRIVER_SUBMISSION_ID] = job->values[FIELD_ID];
    driver.state = state_is_end(job->state) ? NULL : kind_state(&driver_kind, "RUNNING");
    driver.window = UNKNOWN_WINDOW;
    return !value_is_set(driver.values[FIELD_ID]) || polled_add(polled, driver, err);
}

bool read_job_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "submission_id"},
        {FIELD_STATUS, "status"},
        {FIELD_START_TIME, "start_time", MS},
        {FIELD_END_TIME, "end_time", MS},
        {JOB_ENTRYPOINT, "entrypoint"},
        {JOB_MESSAGE, "message", ZERO},
        {JOB_ERROR_TYPE, "error_type"},
        {JOB_DRIVER_EXIT_CODE, "driver_exit_code", ZERO},
        {JOB_DRIVER_NODE_ID, "driver_node_id"},
        {JOB_DRIVER_AGENT_HTTP_ADDRESS, "driver_agent_http_address"},
        {JOB_METADATA, "metadata"},
        {JOB_RUNTIME_ENV, "runtime_env"},
    };
    struct report job;
    if (!json_member(polled->row, "submission_id"))
        return read_driver(polled, err);
    return READ_ROW(&job_kind, columns, &job) && polled_add(polled, job, err) &&
           read_submitted_driver(polled, &job, err);
}

/* In a row every id is hex, but the pickled exception is left in base64. */
static void respell_exception(const json_t *row)
{
    json_t *failure = json_member(json_member(row, "death_cause"), "creation_task_failure_context");
    json_t *pickle = json_member(failure, "serialized_exception");
    SCOPED(buffer) bytes = {0};
    SCOPED(buffer) hex = {0};
    if (!json_is_string(pickle) ||
        !base64_decode(&bytes, json_string_value(pickle), json_string_length(pickle)))
        return;
    hex_encode(&hex, bytes.data, bytes.size);
    json_string_set(pickle, buffer_text(&hex));
}

bool read_actor_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "actor_id"},
        {FIELD_STATUS, "state"},
        {ACTOR_CLASS_NAME, "class_name"},
        {ACTOR_NAME, "name", ZERO},
        {ACTOR_JOB_ID, "job_id"},
        {ACTOR_NODE_ID, "node_id"},
        {ACTOR_PID, "pid"},
        {ACTOR_PLACEMENT_GROUP_ID, "placement_group_id"},
        {ACTOR_RAY_NAMESPACE, "ray_namespace"},
        {ACTOR_IS_DETACHED, "is_detached"},
        {ACTOR_REPR_NAME, "repr_name", ZERO},
        {ACTOR_NUM_RESTARTS, "num_restarts"},
        {ACTOR_REQUIRED_RESOURCES, "required_resources"},
        {ACTOR_LABEL_SELECTOR, "label_selector"},
        {ACTOR_SERIALIZED_RUNTIME_ENV, "serialized_runtime_env"},
        {ACTOR_CALL_SITE, "call_site"},
    };
    struct report actor;
    if (!READ_ROW(&actor_kind, columns, &actor))
        return false;
    respell_exception(polled->row);
    const Runledger__ActorDeathCause *cause =
        read_structure(polled, "death_cause", &runledger__actor_death_cause__descriptor,
                       &actor.values[ACTOR_DEATH_CAUSE]);
    actor.values[ACTOR_EXIT_DETAIL] = describe_actor_death(cause, &polled->batch->arena);
    return polled_add(polled, actor, err);
}

/* Ray names the job of a process only among its figures, which a short life never gets. */
static bool add_process_of(const struct polled *polled, const struct report *actor,
                           struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "address", "workerId"},
        {PROCESS_JOB_ID, "jobId"},
        {PROCESS_ACTOR_ID, "actorId"},
    };
    struct report process;
    if (!READ_ROW(&process_kind, columns, &process))
        return false;
    /* Its own row, or its node's death, says when and how it ended. */
    if (actor->state == kind_state(&actor_kind, "ALIVE"))
        process.state = kind_state(&process_kind, "ALIVE");
    return !value_is_set(process.values[FIELD_ID]) || polled_add(polled, process, err);
}

/* These come from the dashboard's cache, which may lag, so only a death is taken as a status. */
bool read_actor_times_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "actorId"},
        {FIELD_STATUS, "state"},
        {FIELD_START_TIME, "startTime", MS},
        {FIELD_END_TIME, "endTime", MS},
        {ACTOR_JOB_ID, "jobId"},
        {ACTOR_CLASS_NAME, "className"},
        {ACTOR_WORKER_ID, "address", "workerId"},
        {ACTOR_IP_ADDRESS, "address", "ipAddress"},
        {ACTOR_PORT, "address", "port"},
    };
    struct report actor;
    if (!READ_ROW(&actor_kind, columns, &actor) || !add_process_of(polled, &actor, err))
        return false;
    if (!state_is_end(actor.state)) {
        actor.state = NULL;
        actor.values[FIELD_END_TIME] = value_null();
    }
    return polled_add(polled, actor, err);
}

bool read_node_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "node_id"},
        {FIELD_STATUS, "state"},
        {FIELD_START_TIME, "start_time_ms", MS},
        {FIELD_END_TIME, "end_time_ms", MS},
        {NODE_IP, "node_ip"},
        {NODE_NAME, "node_name"},
        {NODE_IS_HEAD, "is_head_node"},
        {NODE_STATE_MESSAGE, "state_message"},
        {NODE_RESOURCES_TOTAL, "resources_total"},
        {NODE_LABELS, "labels"},
    };
    struct report node;
    if (!READ_ROW(&node_kind, columns, &node) || !polled_add(polled, node, err))
        return false;
    /* The cluster is as old as its head, whenever we first polled it. */
    const struct value start = node.values[FIELD_START_TIME];
    if (node.values[NODE_IS_HEAD].integer && value_is_set(start))
        batch_add(polled->batch, cluster_activity(polled->cluster, start.integer, start.integer,
                                                  &polled->batch->arena));
    return true;
}

bool read_host_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {{FIELD_ID, "nodeId"}, {NODE_HOSTNAME, "hostname"}};
    struct report node;
    return READ_ROW(&node_kind, columns, &node) && polled_add(polled, node, err);
}

/* Adds a report for each of the row's events, and moves the task's own to the one it shows. */
static bool read_task_events(const struct polled *polled, struct report *task, struct error *err)
{
    static const struct column columns[] = {{FIELD_STATUS, "state"},
                                            {FIELD_START_TIME, "created_ms", MS}};
    size_t index;
    json_t *event;
    json_array_foreach (json_member(polled->row, "events"), index, event) {
        struct report said;
        if (!polled_read(polled, event, &task_kind, SLICE(columns), &said, err))
            return error_in_item(err, index) || error_in_member(err, "events");
        const struct value time = said.values[FIELD_START_TIME];
        if (!said.state || !value_is_set(time))
            continue;
        struct report step = task_report_like(task, &polled->batch->arena);
        struct report *report = said.state == task->state ? task : &step;
        report->window = 0;
        task_enter_state(report, said.state, time.integer);
        if (report == &step)
            batch_add(polled->batch, step);
    }
    return true;
}

bool read_task_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {TASK_TASK_ID, "task_id"},
        {TASK_ATTEMPT_NUMBER, "attempt_number", ZERO},
        {FIELD_STATUS, "state"},
        {TASK_NAME, "name"},
        {TASK_FUNC_OR_CLASS_NAME, "func_or_class_name"},
        {TASK_TYPE, "type"},
        {TASK_LANGUAGE, "language"},
        {TASK_JOB_ID, "job_id"},
        {TASK_ACTOR_ID, "actor_id"},
        {TASK_PARENT_TASK_ID, "parent_task_id"},
        {TASK_PLACEMENT_GROUP_ID, "placement_group_id"},
        {TASK_NODE_ID, "node_id"},
        {TASK_WORKER_ID, "worker_id"},
        {TASK_WORKER_PID, "worker_pid"},
        {TASK_ERROR_TYPE, "error_type"},
        {TASK_ERROR_MESSAGE, "error_message"},
        {TASK_IS_DEBUGGER_PAUSED, "is_debugger_paused"},
        {TASK_STDOUT_FILE, "task_log_info", "stdout_file"},
        {TASK_STDOUT_START, "task_log_info", "stdout_start"},
        {TASK_STDOUT_END, "task_log_info", "stdout_end"},
        {TASK_STDERR_FILE, "task_log_info", "stderr_file"},
        {TASK_STDERR_START, "task_log_info", "stderr_start"},
        {TASK_STDERR_END, "task_log_info", "stderr_end"},
        {TASK_REQUIRED_RESOURCES, "required_resources"},
        {TASK_LABEL_SELECTOR, "label_selector"},
        {TASK_CALL_SITE, "call_site"},
    };
    struct report task;
    if (!READ_ROW(&task_kind, columns, &task))
        return false;
    if (!value_is_set(task.values[TASK_TASK_ID]))
        return error_invalid(err, "task_id: missing");
    read_structure(polled, "runtime_env_info", &runledger__export_runtime_env_info__descriptor,
                   &task.values[TASK_RUNTIME_ENV_INFO]);
    task_identify(&task, &polled->batch->arena);
    return read_task_events(polled, &task, err) && polled_add(polled, task, err);
}

bool read_placement_group_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "placement_group_id"},
        {FIELD_STATUS, "state"},
        {FIELD_START_TIME, "stats", "creation_request_received_ns"},
        {GROUP_NAME, "name", ZERO},
        {GROUP_JOB_ID, "creator_job_id"},
        {GROUP_IS_DETACHED, "is_detached"},
        {GROUP_BUNDLES, "bundles"},
    };
    struct report group;
    if (!READ_ROW(&placement_group_kind, columns, &group) || !polled_add(polled, group, err))
        return false;
    /* Ray counts each try at scheduling in these, so only the last are kept. */
    const json_t *stats = json_member(polled->row, "stats");
    struct report figures = report_like(&group, &polled->batch->arena);
    figures.origin = ORIGIN_MERGED;
    figures.values[GROUP_STATS] = stats ? json_to_text(stats, &polled->batch->arena) : value_null();
    return polled_add(polled, figures, err);
}

bool read_process_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "worker_id"},
        {FIELD_START_TIME, "start_time_ms", MS},
        {FIELD_END_TIME, "end_time_ms", MS},
        {PROCESS_WORKER_TYPE, "worker_type"},
        {PROCESS_PID, "pid"},
        {PROCESS_IP, "ip"},
        {PROCESS_NODE_ID, "node_id"},
        {PROCESS_EXIT_TYPE, "exit_type"},
        {PROCESS_EXIT_DETAIL, "exit_detail"},
        {PROCESS_LAUNCH_TIME, "worker_launch_time_ms", MS},
        {PROCESS_LAUNCHED_TIME, "worker_launched_time_ms", MS},
    };
    struct report process;
    if (!READ_ROW(&process_kind, columns, &process))
        return false;
    const struct value id = process.values[FIELD_ID];
    process.state = kind_state(
        &process_kind, json_is_true(json_member(polled->row, "is_alive")) ? "ALIVE" : "DEAD");
    /* A driver's worker id starts with its job's. */
    if (is_text(json_member(polled->row, "worker_type"), "DRIVER") && id.size >= JOB_ID_DIGITS)
        process.values[PROCESS_JOB_ID] =
            value_text_copy(&polled->batch->arena, id.text, JOB_ID_DIGITS);
    return polled_add(polled, process, err);
}

bool read_process_figures_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "workerId"},
        {PROCESS_PID, "pid"},
        {PROCESS_JOB_ID, "jobId"},
        {PROCESS_ACTOR_ID, "coreWorkerStats", "actorId"},
        {PROCESS_LANGUAGE, "language"},
        {PROCESS_CPU_PERCENT, "cpuPercent"},
        {PROCESS_CMDLINE, "cmdline"},
        {PROCESS_CPU_TIMES, "cpuTimes"},
        {PROCESS_MEMORY_INFO, "memoryInfo"},
        {PROCESS_CORE_WORKER_STATS, "coreWorkerStats"},
    };
    struct report process;
    if (!READ_ROW(&process_kind, columns, &process))
        return false;
    process.state = kind_state(&process_kind, "ALIVE");
    return polled_add(polled, process, err);
}

static struct report removal_of(const struct report *object, struct arena *arena)
{
    struct report removal = report_like(object, arena);
    removal.origin = ORIGIN_REMOVAL;
    return removal;
}

bool read_object_row(const struct polled *polled, struct error *err)
{
    /* An object's id is its task's, which ends with the job's, and then an index. */
    enum { OBJECT_ID_DIGITS = 56, JOB_ID_AT = 40 };
    static const struct column columns[] = {
        {FIELD_ID, "id"},
        {FIELD_STATUS, "task_status"},
        {OBJECT_OBJECT_ID, "object_id"},
        {OBJECT_OBJECT_SIZE, "object_size"},
        {OBJECT_REFERENCE_TYPE, "reference_type"},
        {OBJECT_TYPE, "type"},
        {OBJECT_PID, "pid"},
        {OBJECT_IP, "ip"},
        {OBJECT_ATTEMPT_NUMBER, "attempt_number", ZERO},
        {OBJECT_CALL_SITE, "call_site"},
    };
    struct arena *arena = &polled->batch->arena;
    struct report object;
    if (!READ_ROW(&object_kind, columns, &object))
        return false;
    const struct value id = object.values[OBJECT_OBJECT_ID];
    if (id.size == OBJECT_ID_DIGITS)
        object.values[OBJECT_JOB_ID] = value_text_copy(arena, id.text + JOB_ID_AT, JOB_ID_DIGITS);
    /* It has no history, so the row replaces what was there. */
    return polled_add(polled, removal_of(&object, arena), err) && polled_add(polled, object, err);
}

/* With no id, it is every object of the cluster: the poller is about to list them afresh. */
bool read_released_object_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {{FIELD_ID, "id", ZERO}};
    struct report object;
    if (!READ_ROW(&object_kind, columns, &object))
        return false;
    object.values[FIELD_ID] = value_or(object.values[FIELD_ID], value_text(""));
    batch_add(polled->batch, removal_of(&object, &polled->batch->arena));
    return true;
}
