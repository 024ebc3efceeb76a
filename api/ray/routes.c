#include "api/ray/routes.h"

#include "api/ray/dialect.h"
#include "api/ray/tables.h"
#include "store/base/text.h"

#define CLUSTERS "/clusters/"
#define STATE_API "/api/v0/"
#define LOG_STREAM STATE_API "logs/stream"

enum { MAX_CLUSTERS_LISTED = 15 };

struct canned {
    int status;
    const char *json;
};

static bool answer_canned(struct ray *ray, struct error *err)
{
    const struct canned *canned = ray->subject;
    ray->call->response.status = canned->status;
    buffer_puts(jw_raw(ray->out), canned->json);
    return true;
}

static bool answer_healthy(struct ray *ray, struct error *err)
{
    return answer_text(ray, 200, "success");
}

#define CANNED(status, json)              \
    answer_canned, &(const struct canned) \
    {                                     \
        status, json                      \
    }
#define DATA(json) CANNED(200, "{\"result\":true,\"msg\":\"\",\"data\":" json "}")

/* Ray's front end takes a 500 here to mean that there is none. */
#define NOT_CONNECTED(what) \
    CANNED(500, "{\"result\":false,\"msg\":\"runledger has no " what "\",\"data\":{}}")

// clang-format off
static const struct ray_route {
    const char *pattern;
    ray_handler *handler;
    const void *subject;
} ray_routes[] = {
    {STATE_API "actors",            list_state, &actor_table},
    {STATE_API "jobs",              list_state, &job_table},
    {STATE_API "nodes",             list_state, &node_table},
    {STATE_API "placement_groups",  list_state, &placement_group_table},
    {STATE_API "workers",           list_state, &process_table},
    {STATE_API "tasks",             list_state, &task_table},
    {STATE_API "objects",           list_state, &object_table},
    {STATE_API "runtime_envs",      list_nothing, "runtime environments"},
    {STATE_API "cluster_events",    list_nothing, "cluster events"},
    {STATE_API "actors/summarize",  summarise_actors},
    {STATE_API "tasks/summarize",   summarise_tasks},
    {STATE_API "tasks/timeline",    get_task_timeline},
    {STATE_API "objects/summarize", summarise_objects},
    {STATE_API "cluster_metadata",  get_cluster_metadata},
    {STATE_API "logs",              list_log_files},
    {STATE_API "logs/file",         get_log_file},
    {LOG_STREAM,                    stream_log_file},

    {"/api/version",          get_ray_version},
    {"/api/jobs",             list_jobs},
    {"/api/jobs/{id}",        get_job},
    {"/api/jobs/{id}/logs",   get_job_logs},
    {"/api/jobs/{id}/stop",   NULL}, /* only ever a POST, which is refused */
    {"/api/train/v2/runs/v1", list_v2_runs},
    {"/api/train/v2/runs",    list_v1_runs},
    {"/api/data/datasets/{id}", list_datasets},

    {"/jobs",      list_classic_jobs},
    {"/jobs/{id}", get_classic_job},

    {"/logical/actors",      list_logical_actors},
    {"/logical/actors/{id}", get_logical_actor},
    {"/nodes",               list_dashboard_nodes},
    {"/nodes/{id}",          get_dashboard_node},

    {"/api/gcs_healthz",         answer_healthy},
    {"/api/authentication_mode", CANNED(200, "{\"authentication_mode\":\"disabled\"}")},
    {"/timezone",                CANNED(200, "{\"offset\":null,\"value\":null}")}, /* the browser's */
    {"/usage_stats_enabled",     DATA("{\"usageStatsEnabled\":false,\"usageStatsPromptEnabled\":false}")},
    {"/cluster_id",              DATA("{\"clusterId\":null}")},
    {"/api/cluster_status",      DATA("{\"clusterStatus\":null}")},
    {"/api/grafana_health",      NOT_CONNECTED("Grafana")},
    {"/api/prometheus_health",   NOT_CONNECTED("Prometheus")},
};
// clang-format on

static const struct ray_route *find_route(const char *path, const char **id, size_t *id_size)
{
    for (size_t i = 0; i < COUNT(ray_routes); i++) {
        *id = NULL;
        if (path_matches(ray_routes[i].pattern, path, id, id_size))
            return &ray_routes[i];
    }
    return NULL;
}

static bool select_newest(struct call *call, size_t limit, struct page *clusters, struct error *err)
{
    const struct query query = {&cluster_kind, .order = NEWEST_FIRST, .limit = limit};
    return select_page(call->db, &query, clusters, &call->arena, err);
}

static bool is_unknown_cluster(struct call *call, const char *given, struct error *err)
{
    struct page clusters;
    if (!select_newest(call, MAX_CLUSTERS_LISTED, &clusters, err))
        return false;
    SCOPED(buffer) known = {0};
    for (size_t i = 0; i < clusters.count; i++) {
        const char *name = record_text(&clusters.records[i], CLUSTER_NAME);
        buffer_put_listed(&known, record_id(&clusters.records[i]));
        if (name)
            buffer_printf(&known, " (%s)", name);
    }
    if (!clusters.count)
        return error_set(err, ERROR_NOT_FOUND, "no cluster has been recorded yet");
    return error_set(err, ERROR_NOT_FOUND, "no cluster '%.100s'; there are %s%s", given,
                     buffer_text(&known), clusters.next ? ", and more at /api/v1/clusters" : "");
}

/* Takes the prefix that names a cluster off the path, if there is one. */
static bool find_cluster(struct call *call, const char **path, const char **cluster,
                         struct error *err)
{
    struct page newest = {0};
    struct record named;
    const char *given = "";
    if (text_starts_with(*path, CLUSTERS)) {
        const char *segment = *path + strlen(CLUSTERS);
        *path = segment + strcspn(segment, "/");
        if (!url_decode(segment, (size_t)(*path - segment), &given, &call->arena, err))
            return false;
        if (select_one(call->db, &cluster_kind, NULL, given, &named, &call->arena, err))
            newest = (struct page){&named, 1};
        else if (err->kind != ERROR_NOT_FOUND)
            return false;
    } else if (!select_newest(call, 1, &newest, err)) {
        return false;
    }
    *cluster = newest.count ? record_id(newest.records) : NULL;
    return *cluster || is_unknown_cluster(call, given, err);
}

static bool answer_bad_request(struct ray *ray, const struct error *why)
{
    struct jw out = call_json(ray->call);
    out.out->size = 0;
    ray->call->response.status = 400;
    envelope_begin(&out, false, why->message);
    jw_null(jw_key(&out, "result"));
    envelope_end(&out);
    return true;
}

static bool handle(struct call *call, struct error *err)
{
    const char *path = call->request.path, *id;
    size_t id_size;
    struct jw out = call_json(call);
    struct ray ray = {call, .db = call->db, .arena = &call->arena, .out = &out,
                      .node_ips = ARENA_NEW(&call->arena, struct map, 1)};
    if (!find_cluster(call, &path, &ray.cluster, err))
        return false;
    const struct ray_route *route = find_route(path, &id, &id_size);
    if (!route && !text_starts_with(path, "/api/"))
        return get_front_end_file(call, path, err);
    if (!route || !route->handler)
        return answer_text(&ray, 404, "404: Not Found");
    ray.subject = route->subject;
    if ((!id || url_decode(id, id_size, &call->id, &call->arena, err)) && route->handler(&ray, err))
        return true;
    return err->kind == ERROR_INVALID && answer_bad_request(&ray, err);
}

#define ANY_OF_RAYS LANE_READ, handle, .takes_anything = true, .asks_for_password = true

const struct route *ray_route_for(const char *path)
{
    static const struct route route = {"GET", CLUSTERS "{id}/...", ANY_OF_RAYS};
    static const struct route waiting_route = {"GET", CLUSTERS "{id}" LOG_STREAM, ANY_OF_RAYS,
                                               .may_wait = true};
    const char *id;
    size_t id_size;
    const bool is_ours = text_starts_with(path, CLUSTERS) || text_starts_with(path, STATE_API) ||
                         find_route(path, &id, &id_size);
    if (!is_ours)
        return NULL;
    return strstr(path, LOG_STREAM) ? &waiting_route : &route;
}
