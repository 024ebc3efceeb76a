/* Rows of Ray's two lists of Train runs. */
#include "api/events/polled_row.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

#define MS .flags = IN_MILLISECONDS
#define ZERO .flags = KEEPS_ZERO

/* Train V2 wraps each map of resources in an object of its own. */
static json_t *unwrapped(json_t *resources)
{
    json_t *inner = json_member(resources, "resources");
    return json_is_object(inner) ? inner : resources;
}

static bool read_worker(const struct polled *polled, json_t *row, const struct report *attempt,
                        struct error *err)
{
    static const struct column columns[] = {
        {FIELD_STATUS, "status"},
        {WORKER_WORLD_RANK, "world_rank", ZERO},
        {WORKER_LOCAL_RANK, "local_rank", ZERO},
        {WORKER_NODE_RANK, "node_rank", ZERO},
        {WORKER_ACTOR_ID, "actor_id"},
        {WORKER_NODE_ID, "node_id"},
        {WORKER_NODE_IP, "node_ip"},
        {WORKER_PID, "pid"},
        {WORKER_GPU_IDS, "gpu_ids"},
        {WORKER_RESOURCES, "resources"},
        {WORKER_LOG_FILE_PATH, "log_file_path"},
    };
    static const struct column figure_columns[] = {{WORKER_PROCESS_STATS, "processStats"},
                                                   {WORKER_GPUS, "gpus"}};
    json_object_set(row, "resources", unwrapped(json_member(row, "resources")));
    /* Its status there is its actor's, which has more states than a worker. */
    if (!kind_state(&worker_kind, json_string_value(json_member(row, "status"))))
        json_object_del(row, "status");

    struct report worker, figures;
    if (!polled_read(polled, row, &worker_kind, SLICE(columns), &worker, err) ||
        !polled_read(polled, row, &worker_kind, SLICE(figure_columns), &figures, err))
        return false;
    worker_join_attempt(&worker, attempt, &polled->batch->arena);
    /* They change with every poll, so only the last are kept. */
    figures.origin = ORIGIN_MERGED;
    figures.values[FIELD_ID] = worker.values[FIELD_ID];
    const bool has_figures = value_is_set(figures.values[WORKER_PROCESS_STATS]) ||
                             json_array_size(json_member(row, "gpus"));
    return polled_add(polled, worker, err) && (!has_figures || polled_add(polled, figures, err));
}

static bool add_attempt(const struct polled *polled, struct report attempt, int version,
                        struct error *err)
{
    json_auto_t *bundles = json_array();
    size_t index;
    json_t *item;
    json_array_foreach (json_member(polled->row, "resources"), index, item)
        json_array_append(bundles, unwrapped(item));
    attempt.values[ATTEMPT_RESOURCES] = json_to_text(bundles, &polled->batch->arena);
    attempt.values[ATTEMPT_RAY_TRAIN_VERSION] = value_int(version);
    if (!polled_add(polled, attempt, err))
        return false;
    json_array_foreach (json_member(polled->row, "workers"), index, item)
        if (!read_worker(polled, item, &attempt, err))
            return error_in_item(err, index) || error_in_member(err, "workers");
    return true;
}

/* When Ray lists a RUNNING run whose controller is dead, it shows it as ABORTED with no end, and
 * stores nothing. We take the two facts behind that, and inference draws the same conclusion. */
static bool add_run(const struct polled *polled, struct report *run, int version, struct error *err)
{
    struct value *values = run->values;
    values[RUN_RAY_TRAIN_VERSION] = value_int(version);
    const bool is_rays_guess =
        value_equal(values[RUN_STATUS_DETAIL],
                    value_text("Terminated due to system errors or killed by the user.")) &&
        !value_is_set(values[FIELD_END_TIME]) && value_is_set(values[RUN_CONTROLLER_ACTOR_ID]);
    if (is_rays_guess) {
        struct report controller;
        if (!polled_read(polled, NULL, &actor_kind, NULL, 0, &controller, err))
            return false;
        controller.values[FIELD_ID] = values[RUN_CONTROLLER_ACTOR_ID];
        controller.state = kind_state(&actor_kind, "DEAD");
        batch_add(polled->batch, controller);
        run->state = kind_state(&run_kind, "RUNNING");
        values[RUN_STATUS_DETAIL] = value_null();
    }
    return polled_add(polled, *run, err);
}

#define RUN_IDENTITY                                              \
    {FIELD_ID, "id"}, {RUN_NAME, "name"}, {RUN_JOB_ID, "job_id"}, \
        {RUN_CONTROLLER_ACTOR_ID, "controller_actor_id"},         \
    {                                                             \
        RUN_STATUS_DETAIL, "status_detail", ZERO                  \
    }

bool read_run_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        RUN_IDENTITY,
        {FIELD_STATUS, "status"},
        {FIELD_START_TIME, "start_time_ns"},
        {FIELD_END_TIME, "end_time_ns"},
        {RUN_CONTROLLER_LOG_FILE_PATH, "controller_log_file_path"},
        {RUN_FRAMEWORK_VERSIONS, "framework_versions"},
        {RUN_SETTINGS, "run_settings"},
    };
    struct report run;
    return polled_read(polled, polled->row, &run_kind, SLICE(columns), &run, err) &&
           add_run(polled, &run, 2, err);
}

bool read_attempt_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "attempt_id"},
        {FIELD_STATUS, "status"},
        {FIELD_START_TIME, "start_time_ns"},
        {FIELD_END_TIME, "end_time_ns"},
        {ATTEMPT_RUN_ID, "run_id"},
        {ATTEMPT_STATUS_DETAIL, "status_detail", ZERO},
    };
    struct report attempt;
    return polled_read(polled, polled->row, &attempt_kind, SLICE(columns), &attempt, err) &&
           add_attempt(polled, attempt, 2, err);
}

/* A V1 run is also its one attempt. */
bool read_v1_run_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        RUN_IDENTITY,
        {FIELD_STATUS, "run_status"},
        {FIELD_START_TIME, "start_time_ms", MS},
        {FIELD_END_TIME, "end_time_ms", MS},
        {RUN_DATASETS, "datasets"},
    };
    json_t *status = json_member(polled->row, "run_status");
    const bool is_starting =
        json_is_string(status) && text_equal(json_string_value(status), "STARTED");
    if (is_starting)
        json_string_set(status, "INITIALIZING");

    struct report run, attempt;
    if (!polled_read(polled, polled->row, &run_kind, SLICE(columns), &run, err) ||
        !add_run(polled, &run, 1, err) ||
        !polled_read(polled, NULL, &attempt_kind, NULL, 0, &attempt, err))
        return false;
    attempt.state = kind_state(&attempt_kind, is_starting ? "PENDING"
                                              : run.state ? run.state->name
                                                          : NULL);
    attempt.values[FIELD_ID] = attempt.values[ATTEMPT_RUN_ID] = run.values[FIELD_ID];
    attempt.values[FIELD_START_TIME] = run.values[FIELD_START_TIME];
    attempt.values[FIELD_END_TIME] = run.values[FIELD_END_TIME];
    attempt.values[ATTEMPT_STATUS_DETAIL] = run.values[RUN_STATUS_DETAIL];
    return add_attempt(polled, attempt, 1, err);
}
