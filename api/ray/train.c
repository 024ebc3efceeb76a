/* Ray's two lists of Train runs. Their paths mislead: .../runs/v1 has Train V2, and .../runs V1. */
#include "api/ray/columns.h"
#include "store/base/text.h"

static bool is_v1(const struct ray *ray)
{
    return ray->subject;
}

/* V2 wraps each map of resources in an object of its own. Gives the JSON after the map. */
static const char *write_resources(const struct ray *ray, const char *json)
{
    if (is_v1(ray))
        return copy_with_floats(ray->out, json);
    jw_begin_object(ray->out);
    json = copy_with_floats(jw_key(ray->out, "resources"), json);
    jw_end_object(ray->out);
    return json;
}

static bool write_worker_resources(struct ray *ray, const struct record *worker, struct error *err)
{
    const char *resources = record_text(worker, WORKER_RESOURCES);
    write_resources(ray, resources ? resources : "{}");
    return true;
}

static bool write_bundles(struct ray *ray, const struct record *attempt, struct error *err)
{
    const char *rest = attempt ? record_text(attempt, ATTEMPT_RESOURCES) : NULL;
    jw_begin_array(ray->out);
    while (rest && (*rest == '[' || *rest == ',') && rest[1] != ']')
        rest = write_resources(ray, rest + 1);
    jw_end_array(ray->out);
    return true;
}

static bool write_workers(struct ray *ray, const struct record *attempt, struct error *err)
{
    static const struct ray_column columns[] = {
        {"world_rank", WORKER_WORLD_RANK, OR_EMPTY},
        {"local_rank", WORKER_LOCAL_RANK, OR_EMPTY},
        {"node_rank", WORKER_NODE_RANK, OR_EMPTY},
        {"actor_id", WORKER_ACTOR_ID},
        {"node_id", WORKER_NODE_ID},
        {"node_ip", WORKER_NODE_IP},
        {"pid", WORKER_PID},
        {"gpu_ids", WORKER_GPU_IDS, OR_EMPTY_LIST},
        {"status", FIELD_STATUS},
        {"resources", .write = write_worker_resources},
        {"processStats", WORKER_PROCESS_STATS},
        {"gpus", WORKER_GPUS, OR_EMPTY_LIST},
        {"log_file_path", WORKER_LOG_FILE_PATH}, /* V2 only */
    };
    struct page workers = {0};
    if (attempt) {
        const struct query query = query_workers(attempt, ray->arena);
        if (!select_page(ray->db, &query, &workers, ray->arena, err))
            return false;
    }
    jw_begin_array(ray->out);
    for (size_t i = 0; i < workers.count; i++)
        if (!write_row(ray, &workers.records[i], columns, COUNT(columns) - is_v1(ray), err))
            return false;
    jw_end_array(ray->out);
    return true;
}

static bool select_attempts(struct ray *ray, const struct record *run, struct page *attempts,
                            struct error *err)
{
    struct query query = query_children(run, &attempt_kind, ATTEMPT_RUN_ID, ray->arena);
    query.order.field = FIELD_START_TIME;
    return select_page(ray->db, &query, attempts, ray->arena, err);
}

static bool write_attempts(struct ray *ray, const struct record *run, struct error *err)
{
    static const struct ray_column columns[] = {
        {"run_id", ATTEMPT_RUN_ID},
        {"attempt_id", FIELD_ID},
        {"status", FIELD_STATUS},
        {"status_detail", ATTEMPT_STATUS_DETAIL},
        {"start_time_ns", FIELD_START_TIME, NANOSECONDS},
        {"end_time_ns", FIELD_END_TIME, NANOSECONDS},
        {"resources", .write = write_bundles},
        {"workers", .write = write_workers},
    };
    struct page attempts;
    if (!select_attempts(ray, run, &attempts, err))
        return false;
    jw_begin_array(ray->out);
    for (size_t i = 0; i < attempts.count; i++)
        if (!write_row(ray, &attempts.records[i], SLICE(columns), err))
            return false;
    jw_end_array(ray->out);
    return true;
}

static bool write_job_details(struct ray *ray, const struct record *run, struct error *err)
{
    const char *id = record_text(run, RUN_JOB_ID);
    const struct record *job = NULL;
    if (id && !find_job(ray, id, &job, err))
        return false;
    if (!job)
        jw_null(ray->out);
    return !job || write_job(ray, job, err);
}

#define RUN_IDENTITY                                              \
    {"id", FIELD_ID}, {"name", RUN_NAME}, {"job_id", RUN_JOB_ID}, \
        {"controller_actor_id", RUN_CONTROLLER_ACTOR_ID},         \
    {                                                             \
        "job_details", .write = write_job_details                 \
    }

static bool write_v2_run(struct ray *ray, const struct record *run, struct error *err)
{
    static const struct ray_column columns[] = {
        RUN_IDENTITY,
        {"status", FIELD_STATUS},
        {"status_detail", RUN_STATUS_DETAIL},
        {"start_time_ns", FIELD_START_TIME, NANOSECONDS},
        {"end_time_ns", FIELD_END_TIME, NANOSECONDS},
        {"controller_log_file_path", RUN_CONTROLLER_LOG_FILE_PATH},
        {"attempts", .write = write_attempts},
    };
    return write_row(ray, run, SLICE(columns), err);
}

static bool write_v1_status(struct ray *ray, const struct record *run, struct error *err)
{
    const char *status = record_text(run, FIELD_STATUS);
    jw_string(ray->out, status && text_equal(status, "INITIALIZING") ? "STARTED" : status);
    return true;
}

/* A V1 run is also its one attempt. */
static bool write_v1_run(struct ray *ray, const struct record *run, struct error *err)
{
    static const struct ray_column columns[] = {
        RUN_IDENTITY,
        {"run_status", .write = write_v1_status},
        {"status_detail", RUN_STATUS_DETAIL, OR_EMPTY},
        {"start_time_ms", FIELD_START_TIME, MS},
        {"end_time_ms", FIELD_END_TIME, MS},
        {"datasets", RUN_DATASETS, OR_EMPTY_LIST},
    };
    static const struct ray_column of_attempt[] = {
        {"resources", .write = write_bundles},
        {"workers", .write = write_workers},
    };
    struct page attempts;
    if (!select_attempts(ray, run, &attempts, err))
        return false;
    jw_begin_object(ray->out);
    const bool ok =
        write_columns(ray, run, SLICE(columns), true, err) &&
        write_columns(ray, attempts.count ? attempts.records : NULL, SLICE(of_attempt), true, err);
    jw_end_object(ray->out);
    return ok;
}

static bool list_runs(struct ray *ray, record_visitor *write, struct error *err)
{
    struct rest rest = {{ray_query(ray, &run_kind)}, 1, -1, write, "]}"};
    rest.queries[0].order = NEWEST_FIRST;
    (is_v1(ray) ? query_where : query_exclude)(&rest.queries[0], RUN_RAY_TRAIN_VERSION,
                                               value_int(1), ray->arena);
    jw_begin_object(ray->out);
    jw_begin_array(jw_key(ray->out, "train_runs"));
    return write_rest(ray, &rest, err);
}

bool list_v2_runs(struct ray *ray, struct error *err)
{
    return list_runs(ray, write_v2_run, err);
}

bool list_v1_runs(struct ray *ray, struct error *err)
{
    ray->subject = "V1";
    return list_runs(ray, write_v1_run, err);
}
