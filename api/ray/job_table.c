#include <inttypes.h>

#include "api/json/field_json.h"
#include "api/ray/tables.h"
#include "store/base/text.h"

#define TEXT(literal)                                      \
    {                                                      \
        VALUE_TEXT, sizeof(literal) - 1, .text = (literal) \
    }

/* Ray's clients know no ENDED. Ray itself says SUCCEEDED of every ended driver that was not
 * submitted. Any other job had an outcome, which nobody told us; that goes for a driver whose
 * definition never came, too. The filters below say the same to the store. */
static bool has_unknown_outcome(const struct record *job)
{
    const struct value *values = job->values;
    const bool is_defined = value_is_set(values[JOB_DRIVER_PID]) || values[JOB_ENTRYPOINT].size ||
                            value_is_set(values[JOB_METADATA]);
    return value_equal(values[FIELD_STATUS], value_text("ENDED")) &&
           (record_text(job, JOB_SUBMISSION_ID) || !is_defined);
}

static const struct value nothing = {0}, ended = TEXT("ENDED");
static const struct filter undefined[] = {{JOB_DRIVER_PID, .values = &nothing, 1},
                                          {JOB_ENTRYPOINT, .values = &nothing, 1},
                                          {JOB_METADATA, .values = &nothing, 1}};
static const struct filter ended_plain_driver[] = {
    {FIELD_STATUS, .values = &ended, 1},
    {JOB_SUBMISSION_ID, .values = &nothing, 1, .except = SLICE(undefined)}};
static const struct filter unknown_outcome[] = {
    {FIELD_STATUS, .values = &ended, 1, .except = SLICE(ended_plain_driver)}};

static bool read_status(const char *text, struct filter *filter, struct arena *arena,
                        struct error *err)
{
    static const struct value succeeded[] = {TEXT("SUCCEEDED"), TEXT("ENDED")};
    static const struct value stopped[] = {TEXT("STOPPED"), TEXT("ENDED")};
    text = value_in_case(text, true, arena).text;
    if (text_equal(text, "SUCCEEDED"))
        *filter = (struct filter){FIELD_STATUS, .values = SLICE(succeeded),
                                  .except = SLICE(unknown_outcome)};
    else if (text_equal(text, "STOPPED"))
        *filter = (struct filter){FIELD_STATUS, .values = SLICE(stopped),
                                  .except = SLICE(ended_plain_driver)};
    else /* no row shows ENDED */
        *filter = filter_by_state(&job_kind, text_equal(text, "ENDED") ? "?" : text, arena);
    return true;
}

static bool write_status(struct ray *ray, const struct record *job, struct error *err)
{
    if (value_equal(job->values[FIELD_STATUS], ended))
        jw_string(ray->out, has_unknown_outcome(job) ? "STOPPED" : "SUCCEEDED");
    else
        write_spelt(ray->out, job, FIELD_STATUS, STATE);
    return true;
}

static bool write_message(struct ray *ray, const struct record *job, struct error *err)
{
    jw_string(ray->out, has_unknown_outcome(job)
                            ? "The job ended, but its outcome was not recorded: it may have "
                              "succeeded or failed."
                            : record_text(job, JOB_MESSAGE));
    return true;
}

static bool write_driver_info(struct ray *ray, const struct record *job, struct error *err)
{
    const char *id = record_text(job, JOB_JOB_ID), *ip;
    if (!id) {
        jw_null(ray->out);
        return true;
    }
    if (!find_ip(ray, job, JOB_DRIVER_IP_ADDRESS, JOB_DRIVER_NODE_ID, &ip, err))
        return false;
    jw_begin_object(ray->out);
    jw_string(jw_key(ray->out, "id"), id);
    jw_string(jw_key(ray->out, "node_ip_address"), ip ? ip : "");
    buffer_printf(jw_raw(jw_key(ray->out, "pid")), "\"%" PRId64 "\"",
                  job->values[JOB_DRIVER_PID].integer);
    jw_end_object(ray->out);
    return true;
}

static bool is_submission(const struct record *job)
{
    return record_text(job, JOB_SUBMISSION_ID);
}

static bool write_job_end(struct ray *ray, const struct record *job, struct error *err)
{
    write_spelt(ray->out, job, FIELD_END_TIME, is_submission(job) ? MS : MS_OR_ZERO);
    return true;
}

static bool write_driver_node(struct ray *ray, const struct record *job, struct error *err)
{
    write_spelt(ray->out, job, JOB_DRIVER_NODE_ID, is_submission(job) ? AS_IS : NOT_RECORDED);
    return true;
}

static const struct ray_column job_columns[] = {
    {"type", JOB_TYPE, AS_IS, FILTERS},
    {"job_id", JOB_JOB_ID, AS_IS, FILTERS},
    {"submission_id", JOB_SUBMISSION_ID, AS_IS, FILTERS},
    {"driver_info", .write = write_driver_info},
    {"status", FIELD_STATUS, AS_IS, FILTERS, write_status},
    {"entrypoint", JOB_ENTRYPOINT, OR_EMPTY},
    {"message", .write = write_message},
    {"error_type", JOB_ERROR_TYPE},
    {"start_time", FIELD_START_TIME, MS, IN_DETAIL},
    {"end_time", .flags = IN_DETAIL, write_job_end},
    {"metadata", JOB_METADATA, AS_IS, IN_DETAIL},
    {"runtime_env", JOB_RUNTIME_ENV, OBJECT_OR_NULL, IN_DETAIL},
    {"driver_agent_http_address", JOB_DRIVER_AGENT_HTTP_ADDRESS, AS_IS, IN_DETAIL},
    {"driver_node_id", .flags = IN_DETAIL, write_driver_node},
    {"driver_exit_code", JOB_DRIVER_EXIT_CODE, AS_IS, IN_DETAIL},
};
const struct ray_table job_table = {&job_kind, SLICE(job_columns), read_status,
                                    .order = JOB_JOB_ID};
