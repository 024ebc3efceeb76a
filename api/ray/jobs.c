/* Ray's Jobs API. */
#include "api/ray/tables.h"
#include "store/base/text.h"

bool write_job(struct ray *ray, const struct record *job, struct error *err)
{
    return write_row(ray, job, job_table.columns, job_table.column_count, err);
}

bool list_jobs(struct ray *ray, struct error *err)
{
    static const char *const types[] = {"SUBMISSION", "DRIVER"};
    struct rest rest = {
        .query_count = COUNT(types), .limit = -1, .write = write_job, .closing = "]"};
    for (size_t i = 0; i < COUNT(types); i++) {
        rest.queries[i] = ray_query(ray, &job_kind);
        query_where(&rest.queries[i], JOB_TYPE, value_text(types[i]), ray->arena);
    }
    jw_begin_array(ray->out);
    return write_rest(ray, &rest, err);
}

bool find_job(struct ray *ray, const char *id, const struct record **job, struct error *err)
{
    const struct record *driver;
    return select_exactly(ray->db, &driver_kind, ray->cluster, id, &driver, ray->arena, err) &&
           select_exactly(ray->db, &job_kind, ray->cluster,
                          driver ? record_text(driver, DRIVER_JOB) : id, job, ray->arena, err);
}

static bool answer_about_job(struct ray *ray, record_visitor *write, struct error *err)
{
    const struct record *job;
    if (!find_job(ray, ray->call->id, &job, err))
        return false;
    return job ? write(ray, job, err)
               : answer_text(ray, 404,
                             arena_printf(ray->arena, "Job %s does not exist", ray->call->id));
}

bool get_job(struct ray *ray, struct error *err)
{
    return answer_about_job(ray, write_job, err);
}

static const char *logs_of(const struct record *job, struct arena *arena)
{
    const char *message = record_text(job, JOB_MESSAGE);
    return message ? arena_printf(arena,
                                  "%s\n[runledger does not keep logs. Ray's last message on "
                                  "this job, above, is all that it has.]\n",
                                  message)
                   : "[runledger does not keep logs, and Ray gave no message on this job.]\n";
}

static bool write_logs(struct ray *ray, const struct record *job, struct error *err)
{
    jw_begin_object(ray->out);
    jw_string(jw_key(ray->out, "logs"), logs_of(job, ray->arena));
    jw_end_object(ray->out);
    return true;
}

bool get_job_logs(struct ray *ray, struct error *err)
{
    return answer_about_job(ray, write_logs, err);
}

/* The front end asks for a job's log by its file's name. */
bool get_log_file(struct ray *ray, struct error *err)
{
    static const char prefix[] = "job-driver-", suffix[] = ".log";
    const char *name = call_parameter(ray->call, "filename");
    const char *id = name && text_starts_with(name, prefix) ? name + strlen(prefix) : "";
    const char *end = strrchr(id, '.');
    const struct record *job = NULL;
    if (end && text_equal(end, suffix) &&
        !find_job(ray, arena_copy(ray->arena, id, (size_t)(end - id)), &job, err))
        return false;
    ray->call->response.content_type = TEXT_TYPE;
    put_without_colours(&ray->call->response.body,
                        job ? logs_of(job, ray->arena) : "[runledger does not keep logs.]\n");
    return true;
}
