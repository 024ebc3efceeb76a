/* Ray's two lists of Train runs. Their paths mislead: .../runs/v1 has Train V2, and .../runs V1. */
#include "api/ray/columns.h"
#include "api/ray/run_settings.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

/* No other field is read from the database. */
static const field_id shown_of_runs[] = {FIELD_STATUS,
                                         FIELD_END_TIME,
                                         RUN_NAME,
                                         RUN_JOB_ID,
                                         RUN_CONTROLLER_ACTOR_ID,
                                         RUN_STATUS_DETAIL,
                                         RUN_CONTROLLER_LOG_FILE_PATH,
                                         RUN_DATASETS,
                                         RUN_SETTINGS,
                                         RUN_FRAMEWORK_VERSIONS};
static const field_id shown_of_attempts[] = {FIELD_STATUS, FIELD_END_TIME, ATTEMPT_RUN_ID,
                                             ATTEMPT_STATUS_DETAIL, ATTEMPT_RESOURCES};

/* What was last written for a field, if it was short. */
struct memo {
    char field[KIB(1)], json[KIB(4)];
};

/* Neighbours mostly repeat each other: a sweep's runs their job, and workers their resources. */
struct run_list {
    bool is_v1;
    struct memo *job, *bundles, *resources;
    field_set of_runs, of_attempts;
};

static const struct run_list *list_of(const struct ray *ray)
{
    return ray->subject;
}

static bool is_v1(const struct ray *ray)
{
    return list_of(ray)->is_v1;
}

/* For a member's value, which `write` must make from that field alone. */
static bool write_or_repeat(struct ray *ray, const struct record *record, field_id field,
                            struct memo *memo, record_visitor *write, struct error *err)
{
    const char *text = record_text(record, field);
    if (text && *memo->json && text_equal(text, memo->field)) {
        buffer_puts(jw_raw(ray->out), memo->json);
        return true;
    }
    struct buffer *out = ray->out->out;
    const size_t start = out->size;
    if (!write(ray, record, err))
        return false;
    if (text && strlen(text) < sizeof memo->field && out->size - start < sizeof memo->json) {
        memcpy(memo->field, text, strlen(text) + 1);
        memcpy(memo->json, buffer_text(out) + start, out->size - start + 1);
    }
    return true;
}

/* V2 wraps each map of resources in an object of its own. */
static void write_resources(const struct ray *ray, const json_t *resources)
{
    if (is_v1(ray)) {
        write_floats(ray->out, resources);
        return;
    }
    jw_begin_object(ray->out);
    write_floats(jw_key(ray->out, "resources"), resources);
    jw_end_object(ray->out);
}

static bool render_resources(struct ray *ray, const struct record *worker, struct error *err)
{
    json_auto_t *resources = parse_json_field(worker, WORKER_RESOURCES);
    write_resources(ray, resources);
    return true;
}

static bool write_worker_resources(struct ray *ray, const struct record *worker, struct error *err)
{
    return write_or_repeat(ray, worker, WORKER_RESOURCES, list_of(ray)->resources, render_resources,
                           err);
}

static bool render_bundles(struct ray *ray, const struct record *attempt, struct error *err)
{
    json_auto_t *bundles = attempt ? parse_json_field(attempt, ATTEMPT_RESOURCES) : NULL;
    jw_begin_array(ray->out);
    for (size_t i = 0; i < json_array_size(bundles); i++)
        write_resources(ray, json_array_get(bundles, i));
    jw_end_array(ray->out);
    return true;
}

static bool write_bundles(struct ray *ray, const struct record *attempt, struct error *err)
{
    if (!attempt)
        return render_bundles(ray, NULL, err);
    return write_or_repeat(ray, attempt, ATTEMPT_RESOURCES, list_of(ray)->bundles, render_bundles,
                           err);
}

/* Only V2 lets it be unknown. */
static bool write_worker_status(struct ray *ray, const struct record *worker, struct error *err)
{
    write_spelt(ray->out, worker, FIELD_STATUS, is_v1(ray) ? STATE : AS_IS);
    return true;
}

/* Ray always has one. Where none was reported, it is the first we heard of the record. */
static bool write_start(struct ray *ray, const struct record *record, struct error *err)
{
    jw_int(ray->out, record->sort_time / (is_v1(ray) ? MILLISECOND : 1));
    return true;
}

static bool write_workers(struct ray *ray, const struct record *attempt, struct error *err)
{
    static const struct ray_column columns[] = {
        {"world_rank", WORKER_WORLD_RANK, OR_EMPTY},
        {"local_rank", WORKER_LOCAL_RANK, OR_EMPTY},
        {"node_rank", WORKER_NODE_RANK, OR_EMPTY},
        {"actor_id", WORKER_ACTOR_ID, OR_EMPTY},
        {"node_id", WORKER_NODE_ID, OR_EMPTY},
        {"node_ip", WORKER_NODE_IP, OR_EMPTY},
        {"pid", WORKER_PID, OR_EMPTY},
        {"gpu_ids", WORKER_GPU_IDS, OR_EMPTY_LIST},
        {"status", FIELD_STATUS, .flags = OF_ITS_FIELD, write_worker_status},
        {"resources", WORKER_RESOURCES, .flags = OF_ITS_FIELD, write_worker_resources},
        {"processStats", WORKER_PROCESS_STATS},
        {"gpus", WORKER_GPUS, OR_EMPTY_LIST},
        {"log_file_path", WORKER_LOG_FILE_PATH}, /* V2 only */
    };
    struct page workers = {0};
    if (attempt) {
        struct query query = query_workers(attempt, ray->arena);
        query.only_fields = fields_of_columns(SLICE(columns), true, ray->arena);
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
    query.only_fields = &list_of(ray)->of_attempts;
    return select_page(ray->db, &query, attempts, ray->arena, err);
}

static bool write_attempts(struct ray *ray, const struct record *run, struct error *err)
{
    static const struct ray_column columns[] = {
        {"run_id", ATTEMPT_RUN_ID},
        {"attempt_id", FIELD_ID},
        {"status", FIELD_STATUS, STATE},
        {"status_detail", ATTEMPT_STATUS_DETAIL},
        {"start_time_ns", .write = write_start},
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

static bool render_job(struct ray *ray, const struct record *run, struct error *err)
{
    const char *id = record_text(run, RUN_JOB_ID);
    const struct record *job = NULL;
    if (id && !find_job(ray, id, &job, err))
        return false;
    if (!job)
        jw_null(ray->out);
    return !job || write_job(ray, job, err);
}

static bool write_job_details(struct ray *ray, const struct record *run, struct error *err)
{
    return write_or_repeat(ray, run, RUN_JOB_ID, list_of(ray)->job, render_job, err);
}

static const struct ray_column run_identity[] = {
    {"id", FIELD_ID},
    {"name", RUN_NAME, OR_EMPTY},
    {"job_id", RUN_JOB_ID, OR_EMPTY},
    {"controller_actor_id", RUN_CONTROLLER_ACTOR_ID, OR_EMPTY},
    {"job_details", .write = write_job_details},
};

/* Ray 2.54 has neither, so a run that did not give them lacks their keys. */
static void write_settings(struct jw *out, const struct record *run)
{
    json_auto_t *settings = parse_json_field(run, RUN_SETTINGS);
    json_auto_t *versions = parse_json_field(run, RUN_FRAMEWORK_VERSIONS);
    if (json_object_size(versions))
        jw_tree(jw_key(out, "framework_versions"), versions);
    run_settings_as_served(settings);
    if (json_object_size(settings))
        jw_tree(jw_key(out, "run_settings"), settings);
}

static bool write_v2_run(struct ray *ray, const struct record *run, struct error *err)
{
    static const struct ray_column columns[] = {
        {"status", FIELD_STATUS, STATE},
        {"status_detail", RUN_STATUS_DETAIL},
        {"start_time_ns", .write = write_start},
        {"end_time_ns", FIELD_END_TIME, NANOSECONDS},
        {"controller_log_file_path", RUN_CONTROLLER_LOG_FILE_PATH},
        {"attempts", .write = write_attempts},
    };
    jw_begin_object(ray->out);
    const bool ok = write_columns(ray, run, SLICE(run_identity), true, err) &&
                    write_columns(ray, run, SLICE(columns), true, err);
    write_settings(ray->out, run);
    jw_end_object(ray->out);
    return ok;
}

/* V1 has only two statuses for a run that has not ended. */
static bool write_v1_status(struct ray *ray, const struct record *run, struct error *err)
{
    const char *status = value_or(run->values[FIELD_STATUS], value_text("INITIALIZING")).text;
    const bool is_starting = text_equal(status, "INITIALIZING") || text_equal(status, "SCHEDULING");
    jw_string(ray->out, is_starting ? "STARTED" : run->phase == PHASE_OPEN ? "RUNNING" : status);
    return true;
}

/* The write API asks only for a dataset's name. */
static bool write_datasets(struct ray *ray, const struct record *run, struct error *err)
{
    json_auto_t *datasets = parse_json_field(run, RUN_DATASETS);
    jw_begin_array(ray->out);
    for (size_t i = 0; i < json_array_size(datasets); i++) {
        json_t *dataset = json_array_get(datasets, i);
        if (!json_member(dataset, "dataset_uuid"))
            json_object_set_new(dataset, "dataset_uuid", json_string(""));
        if (!json_member(dataset, "dataset_name"))
            json_object_set_new(dataset, "dataset_name", json_null());
        jw_tree(ray->out, dataset);
    }
    jw_end_array(ray->out);
    return true;
}

/* A V1 run is also its one attempt. */
static bool write_v1_run(struct ray *ray, const struct record *run, struct error *err)
{
    static const struct ray_column columns[] = {
        {"run_status", .write = write_v1_status}, {"status_detail", RUN_STATUS_DETAIL, OR_EMPTY},
        {"start_time_ms", .write = write_start},  {"end_time_ms", FIELD_END_TIME, MS},
        {"datasets", .write = write_datasets},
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
        write_columns(ray, run, SLICE(run_identity), true, err) &&
        write_columns(ray, run, SLICE(columns), true, err) &&
        write_columns(ray, attempts.count ? attempts.records : NULL, SLICE(of_attempt), true, err);
    jw_end_object(ray->out);
    return ok;
}

static bool list_runs(struct ray *ray, bool of_v1, struct error *err)
{
    struct memo *memos = ARENA_NEW(ray->arena, struct memo, 3);
    struct run_list *list = ARENA_NEW(ray->arena, struct run_list, 1);
    *list = (struct run_list){of_v1,
                              &memos[0],
                              &memos[1],
                              &memos[2],
                              field_set_of(SLICE(shown_of_runs)),
                              field_set_of(SLICE(shown_of_attempts))};
    ray->subject = list;
    struct rest rest = {
        {ray_query(ray, &run_kind)}, 1, -1, of_v1 ? write_v1_run : write_v2_run, "]}"};
    rest.queries[0].order = NEWEST_FIRST;
    rest.queries[0].only_fields = &list->of_runs;
    /* A run brings its workers along. Small pages let the client read one while the next is made.
     */
    rest.queries[0].byte_limit = KIB(128);
    (is_v1(ray) ? query_where : query_exclude)(&rest.queries[0], RUN_RAY_TRAIN_VERSION,
                                               value_int(1), ray->arena);
    jw_begin_object(ray->out);
    jw_begin_array(jw_key(ray->out, "train_runs"));
    return write_rest(ray, &rest, err);
}

bool list_v2_runs(struct ray *ray, struct error *err)
{
    return list_runs(ray, false, err);
}

bool list_v1_runs(struct ray *ray, struct error *err)
{
    return list_runs(ray, true, err);
}
