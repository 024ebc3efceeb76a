#include "api/events/pushed_type.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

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

const struct pushed_type driver_definition_type = {
    PUSHED_TYPE(DRIVER_JOB_DEFINITION, driverJobDefinitionEvent, driver_job_definition_event),
    &driver_kind,
    {SLICE(driver_definition)},
    .read = read_driver_submission,
};

const struct pushed_type driver_lifecycle_type = {
    PUSHED_TYPE(DRIVER_JOB_LIFECYCLE, driverJobLifecycleEvent, driver_job_lifecycle_event),
    &driver_kind,
    {SLICE(driver_lifecycle)},
    .read_transition = read_driver_transition,
    .start_state = "RUNNING",
};

static const struct binding submission_definition[] = {
    {FIELD_ID, {"submission_id"}},
    {JOB_ENTRYPOINT, {"entrypoint"}},
    {JOB_METADATA, {"config", "metadata"}},
    {JOB_RUNTIME_ENV, {"config", "serialized_runtime_env"}},
    {JOB_ENTRYPOINT_RESOURCES, {"entrypoint_resources"}},
};
static const struct binding submission_lifecycle[] = {{FIELD_ID, {"submission_id"}}};
static const struct binding submission_transition[] = {
    {FIELD_STATUS, {"state"}},
    {JOB_MESSAGE, {"message"}},
    {JOB_ERROR_TYPE, {"error_type"}},
    {JOB_DRIVER_NODE_ID, {"driver_node_id"}},
    {JOB_DRIVER_AGENT_HTTP_ADDRESS, {"driver_agent_http_address"}},
    {JOB_DRIVER_EXIT_CODE, {"driver_exit_code"}, KEEPS_ZERO},
};

/* Ray records a definition and then PENDING, which starts the job afresh if its id was used before.
 * The definition must come after that, or it would be forgotten with the earlier job. */
static void date_after_pending(const struct pushed *pushed)
{
    pushed->report->time += 100 * MILLISECOND;
}

const struct pushed_type submission_definition_type = {
    PUSHED_TYPE(SUBMISSION_JOB_DEFINITION, submissionJobDefinitionEvent,
                submission_job_definition_event),
    &job_kind,
    {SLICE(submission_definition)},
    .read = date_after_pending,
};

const struct pushed_type submission_lifecycle_type = {
    PUSHED_TYPE(SUBMISSION_JOB_LIFECYCLE, submissionJobLifecycleEvent,
                submission_job_lifecycle_event),
    &job_kind,
    {SLICE(submission_lifecycle)},
    {SLICE(submission_transition)},
    .start_state = "PENDING",
};
