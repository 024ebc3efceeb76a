/* A task event is a delta: any of a definition, some transitions, and some profile spans. */
#include <inttypes.h>

#include "api/events/source.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

#define INFO "task_info"
#define UPDATES "state_updates"

static const struct binding task_bindings[] = {
    {TASK_TASK_ID, {"task_id"}},
    {TASK_ATTEMPT_NUMBER, {"attempt_number"}, KEEPS_ZERO},
    {TASK_JOB_ID, {"job_id"}},
    {TASK_TYPE, {INFO, "type"}},
    {TASK_LANGUAGE, {INFO, "language"}},
    {TASK_FUNC_OR_CLASS_NAME, {INFO, "func_or_class_name"}},
    {TASK_PARENT_TASK_ID, {INFO, "parent_task_id"}},
    {TASK_ACTOR_ID, {INFO, "actor_id"}},
    {TASK_PLACEMENT_GROUP_ID, {INFO, "placement_group_id"}},
    {TASK_REQUIRED_RESOURCES, {INFO, "required_resources"}},
    {TASK_LABELS, {INFO, "labels"}},
    {TASK_LABEL_SELECTOR, {INFO, "label_selector"}},
    {TASK_RUNTIME_ENV_INFO, {INFO, "runtime_env_info"}},
    {TASK_NODE_ID, {UPDATES, "node_id"}},
    {TASK_WORKER_ID, {UPDATES, "worker_id"}},
    {TASK_WORKER_PID, {UPDATES, "worker_pid"}},
    {TASK_IS_DEBUGGER_PAUSED, {UPDATES, "is_debugger_paused"}},
    {TASK_ERROR_TYPE, {UPDATES, "error_info", "error_type"}},
    {TASK_ERROR_MESSAGE, {UPDATES, "error_info", "error_message"}},
    {TASK_STDOUT_FILE, {UPDATES, "task_log_info", "stdout_file"}},
    {TASK_STDOUT_START, {UPDATES, "task_log_info", "stdout_start"}, KEEPS_ZERO},
    {TASK_STDOUT_END, {UPDATES, "task_log_info", "stdout_end"}, KEEPS_ZERO},
    {TASK_STDERR_FILE, {UPDATES, "task_log_info", "stderr_file"}},
    {TASK_STDERR_START, {UPDATES, "task_log_info", "stderr_start"}, KEEPS_ZERO},
    {TASK_STDERR_END, {UPDATES, "task_log_info", "stderr_end"}, KEEPS_ZERO},
};

static const struct binding profile_bindings[] = {
    {PROFILE_TASK_ID, {"task_id"}},
    {PROFILE_ATTEMPT_NUMBER, {"attempt_number"}, KEEPS_ZERO},
    {PROFILE_JOB_ID, {"job_id"}},
    {PROFILE_EVENTS, {"profile_events"}},
};

static bool read_profile(struct reading *reading, struct error *err)
{
    const Runledger__ExportTaskEventData *task = reading->payload;
    struct arena *arena = &reading->batch->arena;
    struct report profile = report_new(&profile_kind, reading->report.values[FIELD_CLUSTER].text,
                                       NULL, reading->report.time, arena);
    if (!bindings_read(profile_source.bindings, &task->base, &profile, reading->mapping, arena,
                       err))
        return false;
    profile_identify(&profile, task->profile_events->events[0]->start_time, arena);
    batch_add(reading->batch, profile);
    return true;
}

/* The main report takes the highest state, and each of the others gets a report of its own. */
static void add_transition(struct reading *reading, const struct state *state, int64_t time)
{
    struct report *main = &reading->report;
    if (main->state) {
        const bool is_higher = state->rank > main->state->rank;
        struct report lower = task_report_like(main, &reading->batch->arena);
        task_enter_state(&lower, is_higher ? main->state : state, is_higher ? main->time : time);
        batch_add(reading->batch, lower);
        if (!is_higher)
            return;
    }
    main->state = state;
    main->time = time;
}

static bool read_transitions(struct reading *reading,
                             const Runledger__ExportTaskEventData__TaskStateUpdate *updates,
                             struct error *err)
{
    for (size_t i = 0; updates && i < updates->n_state_ts_ns; i++) {
        const int64_t time = updates->state_ts_ns[i]->value;
        const ProtobufCEnumValue *status = protobuf_c_enum_descriptor_get_value(
            &runledger__task_status__descriptor, updates->state_ts_ns[i]->key);
        if (time < 0 || time >= TIME_MAX)
            return error_invalid(
                err, UPDATES ".state_ts_ns: %" PRId64 " is not a time in nanoseconds since 1970",
                time);
        if (status && time)
            add_transition(reading, kind_state(&task_kind, status->name), time);
    }
    if (reading->report.state)
        task_enter_state(&reading->report, reading->report.state, reading->report.time);
    return true;
}

static bool says_anything(const struct report *report)
{
    field_set said = fields_to_export(report);
    field_set_remove(&said, TASK_TASK_ID);
    field_set_remove(&said, TASK_ATTEMPT_NUMBER);
    field_set_remove(&said, TASK_JOB_ID);
    return report->state || field_set_end(&said);
}

/* See deny_unknown_times(). */
static void drop_denied_times(struct reading *reading)
{
    const json_t *extra = json_member(reading->json, "extra");
    for (field_id i = FIELD_START_TIME; extra && i < task_kind.field_count; i++)
        if (json_is_null(json_object_get(extra, task_kind.fields[i].name)))
            reading->report.values[i] = value_null();
}

/* Up to 2.54, Ray writes all six fields: "" and 0 for the files and starts in the event of a task's
 * end, and 0 for the ends in the event of its start. */
static bool is_filler(const ProtobufCMessage *info, const struct report *task, field_id offset)
{
    const struct value *values = task->values;
    const bool is_stdout = offset == TASK_STDOUT_START || offset == TASK_STDOUT_END;
    const field_id file = is_stdout ? TASK_STDOUT_FILE : TASK_STDERR_FILE;
    const field_id start = is_stdout ? TASK_STDOUT_START : TASK_STDERR_START;
    if (!info || !value_equal(values[offset], value_int(0)))
        return false;
    for (unsigned i = 0; i < info->descriptor->n_fields; i++)
        if (!slot_count((struct slot){(ProtobufCMessage *)info, &info->descriptor->fields[i]}))
            return false;
    if (offset == start)
        return !value_is_set(values[file]);
    const bool has_ends = values[TASK_STDOUT_END].integer || values[TASK_STDERR_END].integer ||
                          (value_is_set(values[file]) && state_is_end(task->state));
    return !has_ends || values[start].integer > 0;
}

static const field_id log_offsets[] = {TASK_STDOUT_START, TASK_STDOUT_END, TASK_STDERR_START,
                                       TASK_STDERR_END};

void task_drop_unsaid_offsets(struct report *task, const ProtobufCMessage *log_info,
                              const json_t *extra)
{
    for (size_t i = 0; i < COUNT(log_offsets); i++)
        if (is_filler(log_info, task, log_offsets[i]) &&
            !json_member(extra, task_kind.fields[log_offsets[i]].name))
            task->values[log_offsets[i]] = value_null();
}

static const ProtobufCMessage *log_info_of(const Runledger__ExportTaskEventData *task)
{
    return task->state_updates ? (ProtobufCMessage *)task->state_updates->task_log_info : NULL;
}

static bool read_task(struct reading *reading, struct error *err)
{
    const Runledger__ExportTaskEventData *task = reading->payload;
    struct report *report = &reading->report;
    const bool has_profile = task->profile_events && task->profile_events->n_events;
    if (has_profile && !read_profile(reading, err))
        return false;
    /* Ray files spans that belong to no task under the nil id. */
    if (!value_is_set(report->values[TASK_TASK_ID])) {
        reading->is_empty = true;
        return (has_profile && task->task_id.len) || error_invalid(err, "task_id: missing");
    }
    task_identify(report, &reading->batch->arena);
    if (!read_transitions(reading, task->state_updates, err))
        return false;
    drop_denied_times(reading);
    task_drop_unsaid_offsets(report, log_info_of(task), json_member(reading->json, "extra"));
    reading->is_empty = has_profile && !says_anything(report);
    return true;
}

static void write_transition(struct writing *writing, const struct report *report)
{
    struct arena *arena = writing->mapping->arena;
    Runledger__ExportTaskEventData__TaskStateUpdate__StateTsNsEntry *entry = slot_add_message(
        slot_make(writing->payload, (field_path){UPDATES, "state_ts_ns"}, arena), arena);
    entry->key = protobuf_c_enum_descriptor_get_value_by_name(&runledger__task_status__descriptor,
                                                              report->state->name)
                     ->value;
    entry->value = value_or(report->values[FIELD_END_TIME], value_int(report->time)).integer;
}

/* A poll may see a status without its time. The poll's own time then dates the transition, and must
 * not come back as the task's start or end. */
static void deny_unknown_times(struct writing *writing)
{
    const struct report *known = &writing->item->report;
    struct report implied = report_like(known, writing->mapping->arena);
    task_enter_state(&implied, known->state, known->time);
    for (field_id i = FIELD_START_TIME; i < task_kind.field_count; i++)
        if (value_is_set(implied.values[i]) && !value_is_set(known->values[i]))
            field_set_add(&writing->left_over, i);
}

static void write_task(struct writing *writing)
{
    const struct export_item *item = writing->item;
    const struct record *record = item->restates_reported_status ? item->record : NULL;
    for (size_t i = 0; record && i < record->transition_count; i++)
        if (record->transitions[i]->state != item->report.state)
            write_transition(writing, record->transitions[i]);
    if (item->report.state) {
        write_transition(writing, &item->report);
        writing->event->timestamp_ns = 0;
    }
    field_set_remove(&writing->left_over, FIELD_START_TIME);
    field_set_remove(&writing->left_over, FIELD_END_TIME);
    if (item->report.origin == ORIGIN_POLL && item->report.state)
        deny_unknown_times(writing);

    Runledger__ExportTaskEventData *task = writing->payload;
    if (task->task_info)
        task->task_info->task_id = task->task_id;
    for (size_t i = 0; i < COUNT(log_offsets); i++)
        if (is_filler(log_info_of(task), &item->report, log_offsets[i]))
            field_set_add(&writing->left_over, log_offsets[i]);
}

const struct source task_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_TASK,
    "task_event_data",
    &task_kind,
    {SLICE(task_bindings)},
    read_task,
    write_task,
};

static void write_profile(struct writing *writing)
{
    enum { TASK_ID_SIZE = 24 };
    Runledger__ExportTaskEventData *task = writing->payload;
    if (!task->task_id.len)
        task->task_id = (ProtobufCBinaryData){
            TASK_ID_SIZE,
            memset(arena_alloc(writing->mapping->arena, TASK_ID_SIZE), 0xFF, TASK_ID_SIZE)};
    writing->left_over = (field_set){0};
}

const struct source profile_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_TASK,
    "task_event_data",
    &profile_kind,
    {SLICE(profile_bindings)},
    .write = write_profile,
};
