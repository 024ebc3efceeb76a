/* The job summary of Ray 1.x, which older dashboards and scripts read. Its jobs are drivers. */
#include "api/ray/dashboard.h"
#include "store/base/text.h"

static bool write_is_dead(struct ray *ray, const struct record *driver, struct error *err)
{
    jw_bool(ray->out, driver->phase != PHASE_OPEN);
    return true;
}

/* Of its last change. */
static bool write_timestamp(struct ray *ray, const struct record *driver, struct error *err)
{
    const bool has_end = value_is_set(driver->values[FIELD_END_TIME]);
    write_spelt(ray->out, driver, has_end ? FIELD_END_TIME : FIELD_START_TIME, MS_DIGITS_OR_NULL);
    return true;
}

static bool write_driver_ip(struct ray *ray, const struct record *driver, struct error *err)
{
    const char *ip;
    const bool ok = find_ip(ray, driver, DRIVER_IP_ADDRESS, DRIVER_NODE_ID, &ip, err);
    jw_string(ray->out, ip);
    return ok;
}

static bool write_actor_ip(struct ray *ray, const struct record *actor, struct error *err)
{
    const char *ip;
    const bool ok = find_ip(ray, actor, ACTOR_IP_ADDRESS, ACTOR_NODE_ID, &ip, err);
    jw_string(ray->out, ip);
    return ok;
}

static bool write_config(struct ray *ray, const struct record *driver, struct error *err)
{
    struct jw *out = ray->out;
    jw_begin_object(out);
    write_spelt(jw_key(out, "metadata"), driver, DRIVER_METADATA, AS_IS);
    jw_begin_object(jw_key(out, "runtimeEnvInfo"));
    jw_string(jw_key(out, "serializedRuntimeEnv"), record_text(driver, DRIVER_RUNTIME_ENV));
    jw_end_object(out);
    jw_end_object(out);
    return true;
}

static bool write_job_info(struct ray *ray, const struct record *driver, struct error *err)
{
    static const struct ray_column columns[] = {
        {"jobId", FIELD_ID},
        {"driverIpAddress", .write = write_driver_ip},
        {"driverPid", DRIVER_PID, DIGITS},
        {"config", .write = write_config},
        {"isDead", .write = write_is_dead},
        {"timestamp", .write = write_timestamp},
        {"startTime", FIELD_START_TIME, MS_DIGITS_OR_NULL},
        {"endTime", FIELD_END_TIME, MS_DIGITS},
    };
    return write_row(ray, driver, SLICE(columns), err);
}

bool list_classic_jobs(struct ray *ray, struct error *err)
{
    const char *view = call_parameter(ray->call, "view");
    if (!view || !text_equal(view, "summary")) {
        envelope_begin(ray->out, false,
                       arena_printf(ray->arena, "Unknown view %s", view ? view : "None"));
        envelope_end(ray->out);
        return true;
    }
    envelope_begin(ray->out, true, "All job summary fetched.");
    jw_begin_array(jw_key(ray->out, "summary"));
    return write_rest(
        ray, &(struct rest){{ray_query(ray, &driver_kind)}, 1, -1, write_job_info, "]}}"}, err);
}

static bool write_address(struct ray *ray, const struct record *actor, struct error *err)
{
    static const struct ray_column columns[] = {
        {"rayletId", ACTOR_NODE_ID},
        {"ipAddress", .write = write_actor_ip},
        {"port", ACTOR_PORT},
        {"workerId", ACTOR_WORKER_ID},
    };
    return write_row(ray, actor, SLICE(columns), err);
}

static bool write_function_descriptor(struct ray *ray, const struct record *actor,
                                      struct error *err)
{
    static const struct ray_column columns[] = {
        {"className", ACTOR_CLASS_NAME},
        {"moduleName", .spelling = NOT_RECORDED},
        {"functionName", .spelling = NOT_RECORDED},
        {"functionHash", .spelling = NOT_RECORDED},
    };
    jw_begin_object(ray->out);
    jw_key(ray->out, "pythonFunctionDescriptor");
    const bool ok = write_row(ray, actor, SLICE(columns), err);
    jw_end_object(ray->out);
    return ok;
}

static bool write_task_spec(struct ray *ray, const struct record *actor, struct error *err)
{
    static const struct ray_column columns[] = {
        {"functionDescriptor", .write = write_function_descriptor}};
    return write_row(ray, actor, SLICE(columns), err);
}

static bool write_keyed_actor(struct ray *ray, const struct record *actor, struct error *err)
{
    static const struct ray_column columns[] = {
        {"actorId", FIELD_ID},
        {"jobId", ACTOR_JOB_ID},
        {"name", ACTOR_NAME},
        {"state", FIELD_STATUS, STATE},
        {"timestamp", .write = write_actor_timestamp},
        {"address", .write = write_address},
        {"pid", ACTOR_PID, OR_EMPTY},
        {"actorClass", ACTOR_CLASS_NAME},
        {"numRestarts", ACTOR_NUM_RESTARTS, DIGITS},
        {"taskSpec", .write = write_task_spec},
        {"functionDescriptor", .write = write_function_descriptor},
    };
    jw_key(ray->out, record_id(actor));
    return write_row(ray, actor, SLICE(columns), err);
}

/* Its worker id is its job's, filled up with f's. Its type may not have been polled yet. */
static bool is_driver(const struct record *process)
{
    const char *id = record_id(process), *job = record_text(process, PROCESS_JOB_ID);
    return job && text_starts_with(id, job) && text_starts_with(id + strlen(job), "ffffffff");
}

/* A process is the same one if it has the same pid on the same node. */
static bool write_once(struct ray *ray, const struct record *process, struct error *err)
{
    json_t *written = (json_t *)ray->subject;
    const struct value pid = process->values[PROCESS_PID], node = process->values[PROCESS_NODE_ID];
    const char *key = arena_printf(ray->arena, "%lld %s", (long long)pid.integer,
                                   value_or(node, value_text("")).text);
    if (!value_is_set(pid) || is_driver(process) || json_object_get(written, key))
        return true;
    json_object_set_new(written, key, json_true());
    return write_process(ray, process, err);
}

/* Only a poll lists processes, and it learns their job only while they live. Tasks and actors show
 * the others. */
static bool write_process_of(struct ray *ray, const struct record *guest, field_id pid,
                             field_id node, struct value language, struct error *err)
{
    struct record process = record_new(&process_kind, ray->cluster, "", ray->arena);
    process.values[PROCESS_PID] = guest->values[pid];
    process.values[PROCESS_NODE_ID] = guest->values[node];
    process.values[PROCESS_JOB_ID] = guest->values[guest->kind->job_field];
    process.values[PROCESS_LANGUAGE] = language;
    return write_once(ray, &process, err);
}

static bool write_process_of_task(struct ray *ray, const struct record *task, struct error *err)
{
    return !value_is_set(task->values[TASK_NODE_ID]) ||
           write_process_of(ray, task, TASK_WORKER_PID, TASK_NODE_ID, task->values[TASK_LANGUAGE],
                            err);
}

static bool write_process_of_actor(struct ray *ray, const struct record *actor, struct error *err)
{
    return write_process_of(ray, actor, ACTOR_PID, ACTOR_NODE_ID, value_null(), err);
}

static struct query of_job(const struct ray *ray, const struct kind *kind, const char *job)
{
    struct query query = ray_query(ray, kind);
    query_where(&query, kind->job_field, value_text(job), ray->arena);
    return query;
}

static bool write_job_workers(struct ray *ray, const char *job, struct error *err)
{
    json_auto_t *written = json_object();
    struct ray once = *ray;
    once.subject = written;
    struct query processes = of_job(ray, &process_kind, job), tasks = of_job(ray, &task_kind, job);
    query_exclude(&tasks, TASK_TYPE, value_text("DRIVER_TASK"), ray->arena);
    jw_begin_array(jw_key(ray->out, "jobWorkers"));
    const bool ok = visit_all(&once, processes, write_once, err) &&
                    visit_all(&once, tasks, write_process_of_task, err) &&
                    visit_all(&once, of_job(ray, &actor_kind, job), write_process_of_actor, err);
    jw_end_array(ray->out);
    return ok;
}

bool get_classic_job(struct ray *ray, struct error *err)
{
    const char *id = ray->call->id;
    const struct record *driver;
    if (!select_exactly(ray->db, &driver_kind, ray->cluster, id, &driver, ray->arena, err))
        return false;
    envelope_begin(ray->out, true, "Job detail fetched.");
    jw_begin_object(jw_key(ray->out, "detail"));
    jw_key(ray->out, "jobInfo");
    if (!(driver ? write_job_info(ray, driver, err) : write_row(ray, NULL, NULL, 0, err)) ||
        !write_job_workers(ray, id, err))
        return false;
    struct rest rest = {{of_job(ray, &actor_kind, id)}, 1, -1, write_keyed_actor, "}}}}"};
    rest.queries[0].with_history = true;
    jw_begin_object(jw_key(ray->out, "jobActors"));
    return write_rest(ray, &rest, err);
}
