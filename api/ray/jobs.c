/* Ray's Jobs API. */
#include "api/ray/tables.h"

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

bool get_job_logs(struct ray *ray, struct error *err)
{
    return answer_about_job(ray, write_job_logs, err);
}
