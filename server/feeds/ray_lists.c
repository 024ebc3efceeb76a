#include "server/feeds/ray_lists.h"

#include <inttypes.h>

#include "store/base/text.h"
#include "store/base/timestamp.h"

#define RAY_ROW_LIMIT "10000"

enum { DATA_JOBS_PER_POLL = 32 };

bool ray_send(struct fetch *fetch, const struct client_request *request, struct client_reply *reply,
              struct error *err)
{
    const int64_t started = time_monotonic();
    const bool ok = client_send(fetch->client, request, reply, err);
    fetch->cost += time_monotonic() - started;
    fetch->status = reply->status;
    fetch->was_answered |= reply->status != 0;
    if (reply->status && fetch->on_answer)
        fetch->on_answer(fetch->context);
    return ok;
}

bool ray_get(struct fetch *fetch, const char *path, const struct pair *parameters, size_t count,
             struct client_reply *reply, json_t **json, struct error *err)
{
    const bool ok = ray_send(fetch, &(struct client_request){path, parameters, count}, reply, err);
    *json = ok ? json_parse(reply->body.data, reply->body.size, JSON_PYTHON_NUMBERS, err) : NULL;
    return *json;
}

static bool get(struct fetch *fetch, const char *path, json_t **json, struct error *err)
{
    SCOPED(client_reply) reply = {0};
    return ray_get(fetch, path, NULL, 0, &reply, json, err);
}

static bool is_not_rays(struct error *err)
{
    return error_set(err, ERROR_SYSTEM, "the reply is not shaped as Ray's is");
}

static void add_row(struct fetch *fetch, const char *reader, const char *id, json_t *row)
{
    SCOPED(buffer) key = {0};
    buffer_printf(&key, "%s %s", reader, id);
    json_object_set(fetch->rows, buffer_text(&key), row);
}

static void remember(json_t *set, const char *id)
{
    if (*id)
        json_object_set_new(set, id, json_true());
}

/* A copy with only these members, so that a change in any other is no change. */
static json_t *pick(const json_t *row, const char *const *keys, size_t count)
{
    json_t *picked = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set(picked, keys[i], json_member(row, keys[i]));
    return picked;
}

static bool fetch_jobs(struct fetch *fetch, const struct ray_list *list, struct error *err)
{
    json_auto_t *jobs = NULL;
    if (!get(fetch, list->path, &jobs, err))
        return false;
    size_t index;
    json_t *job;
    json_object_clear(fetch->ids->open_jobs);
    json_array_foreach (jobs, index, job) {
        add_row(fetch, list->name,
                json_member_text(job, json_member(job, list->id) ? list->id : "job_id"), job);
        const char *status = json_member_text(job, "status");
        const bool is_open = text_equal(status, "PENDING") || text_equal(status, "RUNNING");
        job_watch_note_row(&fetch->ids->jobs, json_member_text(job, "job_id"), is_open);
        if (is_open)
            remember(fetch->ids->open_jobs, json_member_text(job, "job_id"));
    }
    return json_is_array(jobs) || is_not_rays(err);
}

static void note_data_actor(struct ray_ids *ids, const json_t *actor)
{
    const char *id = json_member_text(actor, "actor_id");
    if (text_equal(json_member_text(actor, "state"), "ALIVE"))
        snprintf(ids->data_actor, sizeof ids->data_actor, "%s", id);
    else if (text_equal(ids->data_actor, id))
        *ids->data_actor = '\0';
}

static void add_state_row(struct fetch *fetch, const struct ray_list *list, json_t *row)
{
    SCOPED(buffer) id = {0};
    buffer_puts(&id, json_member_text(row, list->id));
    if (text_equal(list->name, "tasks"))
        buffer_printf(&id, ".%lld", json_integer_value(json_member(row, "attempt_number")));
    json_object_del(row, "profiling_data"); /* large, and not stored from here */
    add_row(fetch, list->name, buffer_text(&id), row);
    if (text_equal(json_member_text(row, "class_name"), "_StatsActor"))
        note_data_actor(fetch->ids, row);

    const char *state = json_member_text(row, "state");
    job_watch_note_row(&fetch->ids->jobs, json_member_text(row, "job_id"),
                       !text_equal(state, "DEAD") && !text_equal(state, "FINISHED") &&
                           !text_equal(state, "FAILED"));
    /* Ray's own drivers are in no list of jobs, yet they have actors and tasks. */
    if (text_equal(json_member_text(row, "worker_type"), "DRIVER")) {
        id.size = MIN(id.size, strlen("01000000"));
        job_watch_note_row(
            &fetch->ids->jobs, buffer_text(&id),
            json_is_true(json_member(row, "is_alive")) &&
                json_object_get(fetch->ids->live_nodes, json_member_text(row, "node_id")));
    }
}

struct state_page {
    json_t *reply;
    json_t *rows;
    int64_t total; /* that Ray has, as opposed to those it sent */
    bool is_cut;
};

static void state_page_release(struct state_page *page)
{
    json_decref(page->reply);
}

static bool get_state_page(struct fetch *fetch, const struct ray_list *list, const char *job,
                           struct state_page *page, struct error *err)
{
    const struct pair parameters[] = {
        {"detail", "1"},
        {"limit", RAY_ROW_LIMIT},
        {"exclude_driver", text_equal(list->name, "tasks") ? "0" : NULL},
        {"filter_keys", job ? "job_id" : NULL},
        {"filter_predicates", job ? "=" : NULL},
        {"filter_values", job},
    };
    SCOPED(client_reply) reply = {0};
    if (!ray_get(fetch, list->path, SLICE(parameters), &reply, &page->reply, err))
        return false;
    const json_t *result = json_member(json_member(page->reply, "data"), "result");
    page->rows = json_member(result, "result");
    page->total = json_integer_value(json_member(result, "total"));
    page->is_cut = page->total > json_integer_value(json_member(result, "num_after_truncation")) ||
                   json_integer_value(json_member(result, "num_filtered")) >
                       (int64_t)json_array_size(page->rows);
    if (*json_member_text(result, "partial_failure_warning")) {
        fetch->is_partial = true;
        snprintf(fetch->missing, sizeof fetch->missing, "%s: Ray could not reach all of its nodes",
                 list->name);
    }
    return json_is_array(page->rows) || is_not_rays(err);
}

static void add_state_rows(struct fetch *fetch, const struct ray_list *list,
                           const struct state_page *page)
{
    for (size_t i = 0; i < json_array_size(page->rows); i++)
        add_state_row(fetch, list, json_array_get(page->rows, i));
}

static void note_cut(struct fetch *fetch, const struct ray_list *list,
                     const struct state_page *page, size_t got)
{
    if (!page->is_cut || (int64_t)got >= page->total)
        return;
    fetch->is_partial = true;
    snprintf(fetch->missing, sizeof fetch->missing, "%s: Ray lists only %zu of its %" PRId64,
             list->name, got, page->total);
}

static bool fetch_state(struct fetch *fetch, const struct ray_list *list, struct error *err)
{
    SCOPED(state_page) page = {0};
    if (!get_state_page(fetch, list, NULL, &page, err))
        return false;
    add_state_rows(fetch, list, &page);
    note_cut(fetch, list, &page, json_object_size(fetch->rows));
    return true;
}

/* This poll's rows, and those that each job that was left alone had when it was last asked. */
static size_t count_known_rows(struct fetch *fetch, const json_t *left_alone, enum job_list which)
{
    size_t count = 0;
    const char *key;
    json_t *value;
    json_object_foreach (fetch->rows, key, value)
        count += !json_object_get(left_alone, json_member_text(value, "job_id"));
    json_object_foreach ((json_t *)left_alone, key, value)
        count += job_watch_row_count(&fetch->ids->jobs, key, which);
    return count;
}

/* Ray cuts a list after it has applied a filter on the job, so each job gets a limit of its own. */
static bool fetch_state_by_job(struct fetch *fetch, const struct ray_list *list, struct error *err)
{
    const enum job_list which = text_equal(list->name, "tasks") ? JOB_TASKS : JOB_ACTORS;
    struct job_watch *watch = &fetch->ids->jobs;
    SCOPED(state_page) page = {0};
    if (!get_state_page(fetch, list, NULL, &page, err))
        return false;
    add_state_rows(fetch, list, &page);
    if (!page.is_cut)
        return true;

    json_auto_t *left_alone = json_object();
    for (const struct map_entry *job = watch->jobs.first; job; job = job->next) {
        SCOPED(state_page) of_job = {0};
        if (!job_watch_is_due(watch, job->key, which)) {
            remember(left_alone, job->key);
            continue;
        }
        if (!get_state_page(fetch, list, job->key, &of_job, err))
            return false;
        job_watch_note_answer(watch, job->key, which, json_array_size(of_job.rows));
        add_state_rows(fetch, list, &of_job);
    }
    fetch->is_partial = json_object_size(left_alone) > 0;
    note_cut(fetch, list, &page, count_known_rows(fetch, left_alone, which));
    return true;
}

static bool fetch_nodes(struct fetch *fetch, const struct ray_list *list, struct error *err)
{
    if (!fetch_state(fetch, list, err))
        return false;
    const char *key;
    json_t *node;
    json_object_clear(fetch->ids->live_nodes);
    json_object_foreach (fetch->rows, key, node)
        if (text_equal(json_member_text(node, "state"), "ALIVE"))
            remember(fetch->ids->live_nodes, json_member_text(node, list->id));
    return true;
}

/* An object has a row for each reference to it, and they have no id of their own. */
static bool fetch_objects(struct fetch *fetch, const struct ray_list *list, struct error *err)
{
    SCOPED(state_page) page = {0};
    if (!get_state_page(fetch, list, NULL, &page, err))
        return false;
    json_auto_t *seen = json_object();
    size_t index;
    json_t *row;
    json_array_foreach (page.rows, index, row) {
        const char *object = json_member_text(row, list->id);
        const json_int_t earlier = json_integer_value(json_object_get(seen, object));
        json_object_set_new(seen, object, json_integer(earlier + 1));
        json_object_set_new(
            row, "id", earlier ? json_sprintf("%s.%lld", object, earlier) : json_string(object));
        add_row(fetch, list->name, json_member_text(row, "id"), row);
    }
    note_cut(fetch, list, &page, json_object_size(fetch->rows));
    return true;
}

static bool fetch_actor_times(struct fetch *fetch, const struct ray_list *list, struct error *err)
{
    static const char *const keys[] = {"jobId",     "className", "state",
                                       "startTime", "endTime",   "address"};
    json_auto_t *reply = NULL;
    if (!get(fetch, list->path, &reply, err))
        return false;
    json_t *actors = json_member(json_member(reply, "data"), "actors"), *actor;
    const char *id;
    json_object_foreach (actors, id, actor) {
        json_auto_t *row = pick(actor, SLICE(keys));
        /* Ray lays its worker's statistics over the row, and older ones name no actor. */
        json_object_set_new(row, "actorId", json_string(id));
        add_row(fetch, list->name, id, row);
    }
    return json_is_object(actors) || is_not_rays(err);
}

static void add_process_figures(struct fetch *fetch, const json_t *process)
{
    static const char *const keys[] = {"pid",      "jobId",      "language", "cpuPercent",
                                       "cpuTimes", "memoryInfo", "cmdline"};
    json_t *stats = json_array_get(json_member(process, "coreWorkerStats"), 0);
    if (!*json_member_text(stats, "workerId"))
        return; /* one of Ray's own agents */
    json_auto_t *row = pick(process, SLICE(keys));
    json_object_del(stats, "objectRefs"); /* they are the list of objects */
    json_object_set(row, "coreWorkerStats", stats);
    json_object_set(row, "workerId", json_member(stats, "workerId"));
    /* A process that retitles itself leaves hundreds of empty arguments. */
    json_t *arguments = json_member(row, "cmdline");
    for (size_t last = json_array_size(arguments);
         last-- > 0 && !json_string_length(json_array_get(arguments, last));)
        json_array_remove(arguments, last);
    add_row(fetch, "process_figures", json_member_text(stats, "workerId"), row);
}

static bool fetch_hosts(struct fetch *fetch, const struct ray_list *list, struct error *err)
{
    const char *node;
    json_t *unused;
    json_object_foreach (fetch->ids->live_nodes, node, unused) {
        SCOPED(buffer) path = {0};
        buffer_puts(&path, list->path);
        url_encode(&path, node);
        SCOPED(client_reply) reply = {0};
        json_auto_t *json = NULL;
        if (!ray_get(fetch, buffer_text(&path), NULL, 0, &reply, &json, err)) {
            if (!reply.status)
                return false;
            fetch->is_partial = true;
            snprintf(fetch->missing, sizeof fetch->missing, "%s: %.250s", list->name, err->message);
            continue;
        }
        const json_t *detail = json_member(json_member(json, "data"), "detail");
        const char *hostname =
            json_member_text(json_member(detail, "raylet"), "nodeManagerHostname");
        json_auto_t *host = json_pack("{ssss}", "nodeId", node, "hostname",
                                      *hostname ? hostname : json_member_text(detail, "hostname"));
        add_row(fetch, list->name, node, host);
        const json_t *processes = json_member(detail, "workers");
        for (size_t i = 0; i < json_array_size(processes); i++)
            add_process_figures(fetch, json_array_get(processes, i));
    }
    return true;
}

static bool fetch_runs(struct fetch *fetch, const struct ray_list *list, struct error *err)
{
    SCOPED(client_reply) reply = {0};
    json_auto_t *json = NULL;
    /* Ray answers 500 until the first run of that version of Train, and an older Ray 404. It also
     * answers 500 when it is in trouble, so the runs that it lists next need not be new. */
    if (!ray_get(fetch, list->path, NULL, 0, &reply, &json, err)) {
        fetch->is_partial = true;
        return reply.status == 500 || reply.status == 404;
    }
    json_t *runs = json_member(json, "train_runs"), *run;
    size_t index;
    json_array_foreach (runs, index, run) {
        /* Attempts go by themselves, since a run with all of them could pass the limit of an event.
         */
        const json_t *attempts = json_member(run, "attempts");
        add_row(fetch, list->name, json_member_text(run, list->id), run);
        for (size_t i = 0; i < json_array_size(attempts); i++)
            add_row(fetch, "attempts", json_member_text(json_array_get(attempts, i), "attempt_id"),
                    json_array_get(attempts, i));
        json_object_del(run, "attempts");
        json_object_del(run, "job_details");
    }
    return json_is_array(runs) || is_not_rays(err);
}

static bool fetch_datasets_of(struct fetch *fetch, const struct ray_list *list, const char *job,
                              struct error *err)
{
    SCOPED(buffer) path = {0};
    json_auto_t *reply = NULL;
    buffer_puts(&path, list->path);
    url_encode(&path, job);
    if (!get(fetch, buffer_text(&path), &reply, err) && fetch->status != 404)
        return false;
    json_t *datasets = json_member(reply, "datasets"), *dataset;
    size_t index;
    json_array_foreach (datasets, index, dataset)
        add_row(fetch, list->name, json_member_text(dataset, list->id), dataset);
    if (!json_object_get(fetch->ids->open_jobs, job))
        job_watch_note_answer(&fetch->ids->jobs, job, JOB_DATASETS, json_array_size(datasets));
    return !reply || json_is_array(datasets) || is_not_rays(err);
}

/* Asking would start Ray Data's actor in a cluster that has no use for one. Jobs take turns. */
static bool fetch_datasets(struct fetch *fetch, const struct ray_list *list, struct error *err)
{
    struct ray_ids *ids = fetch->ids;
    const struct map *jobs = &ids->jobs.jobs;
    fetch->is_partial = true;
    for (size_t i = 0, asked = 0; *ids->data_actor && i < jobs->count && asked < DATA_JOBS_PER_POLL;
         i++) {
        const struct map_entry *last = ids->last_data_job;
        ids->last_data_job = last && last->next ? last->next : jobs->first;
        const char *job = ids->last_data_job->key;
        if (!job_watch_is_due(&ids->jobs, job, JOB_DATASETS))
            continue;
        asked++;
        if (!fetch_datasets_of(fetch, list, job, err))
            return false;
        /* The first answer waits for the dashboard to load Ray Data, and would earn a long pause
         * just as the first pipeline runs. */
        if (!ids->has_asked_for_datasets)
            fetch->cost = 0;
        ids->has_asked_for_datasets = true;
    }
    return true;
}

// clang-format off
const struct ray_list ray_lists[RAY_LIST_COUNT] = {
    {"nodes",            "/api/v0/nodes",            fetch_nodes,        "node_id"},
    {"jobs",             "/api/jobs/",               fetch_jobs,         "submission_id"},
    {"runs",             "/api/train/v2/runs/v1",    fetch_runs,         "id"},
    {"v1_runs",          "/api/train/v2/runs",       fetch_runs,         "id"},
    {"processes",        "/api/v0/workers",          fetch_state,        "worker_id"},
    {"actors",           "/api/v0/actors",           fetch_state_by_job, "actor_id"},
    {"actor_times",      "/logical/actors",          fetch_actor_times},
    {"placement_groups", "/api/v0/placement_groups", fetch_state,        "placement_group_id"},
    {"tasks",            "/api/v0/tasks",            fetch_state_by_job, "task_id"},
    {"datasets",         "/api/data/datasets/",      fetch_datasets,     "dataset"},
    {"objects",          "/api/v0/objects",          fetch_objects,      "object_id"},
    {"hosts",            "/nodes/",                  fetch_hosts},
};
// clang-format on
