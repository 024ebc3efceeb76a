#include "api/events/pushed_type.h"
#include "store/base/timestamp.h"

static const struct binding definition[] = {
    {FIELD_ID, {"worker_id"}},
    {PROCESS_NODE_ID, {"node_id"}},
    {PROCESS_WORKER_TYPE, {"worker_type"}},
    {PROCESS_PID, {"pid"}},
};
static const struct binding lifecycle[] = {{FIELD_ID, {"worker_id"}}, {PROCESS_JOB_ID, {"job_id"}}};
static const struct binding transition[] = {
    {FIELD_STATUS, {"state"}},
    {PROCESS_EXIT_TYPE, {"death_info", "exit_type"}},
    {PROCESS_EXIT_DETAIL, {"death_info", "exit_detail"}},
    {PROCESS_MEMORY_USED_BYTES, {"death_info", "memory_used_bytes"}},
};

static struct value time_or_null(double milliseconds)
{
    const bool is_time = milliseconds >= 1 && milliseconds * (double)MILLISECOND < (double)TIME_MAX;
    return is_time ? value_int((int64_t)milliseconds * MILLISECOND) : value_null();
}

static void read_times(const struct pushed *pushed)
{
    const Runledger__WorkerLifecycleEvent__StateTransition *times = pushed->message;
    struct value *values = pushed->report->values;
    values[PROCESS_LAUNCH_TIME] = time_or_null(times->worker_launch_time_ms);
    values[PROCESS_LAUNCHED_TIME] = time_or_null(times->worker_launched_time_ms);
    values[FIELD_START_TIME] = time_or_null(times->start_time_ms);
    if (state_is_end(pushed->report->state))
        values[FIELD_END_TIME] = time_or_null(times->end_time_ms);
}

const struct pushed_type process_definition_type = {
    PUSHED_TYPE(WORKER_DEFINITION, workerDefinitionEvent, worker_definition_event),
    &process_kind,
    {SLICE(definition)},
};

const struct pushed_type process_lifecycle_type = {
    PUSHED_TYPE(WORKER_LIFECYCLE, workerLifecycleEvent, worker_lifecycle_event),
    &process_kind,
    {SLICE(lifecycle)},
    {SLICE(transition)},
    .read_transition = read_times,
    .start_state = "ALIVE",
};
