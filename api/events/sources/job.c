#include "api/events/source.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

static const struct binding driver_bindings[] = {
    {FIELD_ID, {"job_id"}},
    {FIELD_START_TIME, {"start_time"}, IN_MILLISECONDS},
    {FIELD_END_TIME, {"end_time"}, IN_MILLISECONDS},
    {DRIVER_PID, {"driver_pid"}},
    {DRIVER_IP_ADDRESS, {"driver_ip_address"}},
    {DRIVER_ENTRYPOINT, {"entrypoint"}},
    {DRIVER_METADATA, {"config", "metadata"}},
    {DRIVER_RUNTIME_ENV_INFO, {"config", "runtime_env_info"}},
};

static const char *submission_id(const Runledger__ExportDriverJobEventData__JobConfig *config)
{
    for (size_t i = 0; i < config->n_metadata; i++)
        if (text_equal(config->metadata[i]->key, "job_submission_id"))
            return config->metadata[i]->value;
    return "";
}

static bool read_driver(struct reading *reading, struct error *err)
{
    const Runledger__ExportDriverJobEventData *driver = reading->payload;
    struct report *report = &reading->report;
    struct arena *arena = &reading->batch->arena;
    if (!reading->status_given)
        report->state = kind_state(&driver_kind, driver->is_dead ? "ENDED" : "RUNNING");
    if (report->values[DRIVER_SUBMISSION_ID].size > MAX_ID_SIZE)
        return error_invalid(err, "submission_id: longer than %d bytes", MAX_ID_SIZE);
    if (!driver->config)
        return true;

    driver_link_submission(report, submission_id(driver->config), arena);
    if (driver->config->runtime_env_info)
        report->values[DRIVER_RUNTIME_ENV] =
            json_from_text(driver->config->runtime_env_info->serialized_runtime_env, arena);
    return true;
}

static void write_driver(struct writing *writing)
{
    Runledger__ExportDriverJobEventData *driver = writing->payload;
    const struct state *state = writing->item->report.state;
    driver->is_dead = state_is_end(state);
    if (!state || text_equal(state->name, "FAILED"))
        field_set_add(&writing->left_over, FIELD_STATUS);
    /* These need a place of their own only when there is no config to read them from. */
    if (driver->config && *submission_id(driver->config))
        field_set_remove(&writing->left_over, DRIVER_SUBMISSION_ID);
    if (driver->config && driver->config->runtime_env_info)
        field_set_remove(&writing->left_over, DRIVER_RUNTIME_ENV);
}

const struct source driver_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_DRIVER_JOB,
    "driver_job_event_data",
    &driver_kind,
    {SLICE(driver_bindings)},
    read_driver,
    write_driver,
};

static const struct binding submission_bindings[] = {
    {FIELD_ID, {"submission_job_id"}},
    {FIELD_STATUS, {"status"}},
    {FIELD_START_TIME, {"start_time"}, IN_MILLISECONDS},
    {FIELD_END_TIME, {"end_time"}, IN_MILLISECONDS},
    {JOB_ENTRYPOINT, {"entrypoint"}},
    {JOB_MESSAGE, {"message"}, KEEPS_ZERO},
    {JOB_ERROR_TYPE, {"error_type"}},
    {JOB_DRIVER_EXIT_CODE, {"driver_exit_code"}, KEEPS_ZERO},
    {JOB_DRIVER_NODE_ID, {"driver_node_id"}},
    {JOB_DRIVER_AGENT_HTTP_ADDRESS, {"driver_agent_http_address"}},
    {JOB_METADATA, {"metadata"}},
    {JOB_RUNTIME_ENV, {"runtime_env_json"}},
};

const struct source submission_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_SUBMISSION_JOB,
    "submission_job_event_data",
    &job_kind,
    {SLICE(submission_bindings)},
};
