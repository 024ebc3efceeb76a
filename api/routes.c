/* Every route. docs/openapi.json describes the same ones, and a test holds the two together. */
#include "api/handlers/handlers.h"
#include "api/router.h"
#include "store/model/kinds.h"

#define V1 "/api/v1"

// clang-format off
#define LIST_WITH(name, of_kind, conditions)                                                 \
    {"GET", V1 "/" name, LANE_READ, list_records, .kind = (of_kind), .takes_filters = true,  \
     .parameters = conditions ", sort, fields, limit, after, format"}

#define GET_WITH(name, of_kind, options)                                                     \
    {"GET", V1 "/" name "/{id}", LANE_READ, get_record, .kind = (of_kind),                   \
     .parameters = "cluster, format" options}

#define ROUTES_WITH(name, of_kind, conditions, options)                                      \
    LIST_WITH(name, of_kind, conditions), GET_WITH(name, of_kind, options),                  \
    {"GET", V1 "/summary/" name, LANE_READ, summarise_records, .kind = (of_kind),            \
     .takes_filters = true, .parameters = conditions ", group_by, format"}

#define LIST(name, of_kind)           LIST_WITH(name, of_kind, "since, until, q")
#define LIST_AND_GET(name, of_kind)   LIST(name, of_kind), GET_WITH(name, of_kind, "")
#define KIND_ROUTES(name, of_kind)    ROUTES_WITH(name, of_kind, "since, until, q", "")
#define ROUTES_WITH_AT(name, of_kind) ROUTES_WITH(name, of_kind, "since, until, at, q", "")

#define FAILURE_SPAN       "since, until, q, failed_since, failed_until"
#define FAILURE_CONDITIONS FAILURE_SPAN ", kind, cause, signature, category, blame, host, host_fault"

const struct route routes[] = {
    {"GET", "/",                  LANE_INSTANT, get_web_file,  .is_open = true, .takes_anything = true},
    {"GET", "/web/{path}",        LANE_INSTANT, get_web_file,  .is_open = true, .takes_anything = true},
    {"GET", "/healthz",           LANE_INSTANT, get_health,    .is_open = true, .is_probe = true},
    {"GET", "/readyz",            LANE_INSTANT, get_readiness, .is_open = true, .is_probe = true},
    {"GET", V1 "/version",        LANE_INSTANT, get_version,   .needs = RIGHT_ANY_TOKEN},
    {"GET", V1 "/whoami",         LANE_INSTANT, get_caller,    .needs = RIGHT_ANY_TOKEN},
    {"GET", V1 "/openapi.json",   LANE_INSTANT, get_openapi},

    KIND_ROUTES("clusters", &cluster_kind),
    ROUTES_WITH("runs", &run_kind, "since, until, at, q", ", workers"),
    ROUTES_WITH("attempts", &attempt_kind, "since, until, at, q", ", workers"),
    ROUTES_WITH_AT("workers", &worker_kind),
    ROUTES_WITH_AT("jobs", &job_kind),
    ROUTES_WITH_AT("actors", &actor_kind),
    KIND_ROUTES("tasks", &task_kind),
    ROUTES_WITH_AT("nodes", &node_kind),
    KIND_ROUTES("trials", &trial_kind),
    KIND_ROUTES("datasets", &dataset_kind),
    KIND_ROUTES("operators", &operator_kind),
    KIND_ROUTES("placement_groups", &placement_group_kind),
    KIND_ROUTES("processes", &process_kind),
    KIND_ROUTES("objects", &object_kind),
    LIST_AND_GET("logs", &log_kind),
    LIST_AND_GET("checkpoints", &checkpoint_kind),
    LIST_AND_GET("unparsed", &unparsed_kind),
    LIST("feeds", &feed_kind),
    {"GET", V1 "/bookmarks",            LANE_READ, list_bookmarks, .kind = &bookmark_kind, .takes_filters = true, .needs = RIGHT_ANY_TOKEN, .parameters = "since, until, q, sort, fields, limit, after, format, of"},
    {"GET", V1 "/nodes/{id}/resources", LANE_READ, get_node_resources, .parameters = "cluster"},
    {"GET", V1 "/jobs/{id}/timeline",   LANE_READ, get_job_timeline, .kind = &task_kind, .takes_filters = true, .parameters = "cluster, since, until, q"},
    {"GET", V1 "/jobs/{id}/activity",   LANE_READ, get_job_activity, .kind = &task_kind, .takes_filters = true, .parameters = "cluster, since, until, q, buckets"},

    {"GET", "/metrics",               LANE_READ, get_metrics, .counts_failures = true},
    {"GET", V1 "/changes",            LANE_READ, stream_changes, .parameters = "kind, cluster, after, removals", .may_wait = true},
    {"GET", V1 "/runs/{id}/wait",     LANE_READ, await_end, .kind = &run_kind, .parameters = "timeout, cluster", .may_wait = true},
    {"GET", V1 "/jobs/{id}/wait",     LANE_READ, await_end, .kind = &job_kind, .parameters = "timeout, cluster", .may_wait = true},
    {"GET", V1 "/failures",           LANE_READ, list_failures,  .kind = &run_kind, .takes_filters = true, .parameters = FAILURE_CONDITIONS ", limit, after"},
    {"GET", V1 "/insights/failures",  LANE_READ, group_failures, .kind = &run_kind, .takes_filters = true, .parameters = FAILURE_CONDITIONS ", group_by"},
    {"GET", V1 "/insights/hosts",     LANE_READ, rank_hosts,     .kind = &run_kind, .takes_filters = true, .parameters = FAILURE_SPAN ", all"},
    {"GET", V1 "/insights/usage",     LANE_READ, group_usage,    .kind = &run_kind, .takes_filters = true, .parameters = "since, until, q, group_by, format"},

    {"GET",  V1 "/lines",           LANE_READ,  get_lines, .kind = &log_kind, .takes_filters = true, .may_wait_if = "follow",
     .parameters = "log_id, task_id, level, level.gte, since, until, q, regex, context, tail, from_line, within, follow, until_end, collapse, places, format, limit, after, before"},
    {"GET",  V1 "/logs/{id}/text",  LANE_READ,  get_log_text, .parameters = "cluster"},
    {"POST", V1 "/runs/{id}/lines", LANE_WRITE, parse_lines, append_lines, answer_written, .parameters = "cluster, attempt_id, world_rank, stream, offset"},

    {"GET",  V1 "/series",                LANE_READ,  get_series, .parameters = "run_id, attempt_id, trial_id, cluster, name, from_step, to_step, since, until, points, format"},
    {"GET",  V1 "/compare",               LANE_READ,  compare_runs, .parameters = "run_id, cluster"},
    {"POST", V1 "/runs/{id}/metrics",     LANE_WRITE, parse_metrics, add_metrics, .parameters = "cluster"},
    {"POST", V1 "/runs/{id}/checkpoints", LANE_WRITE, parse_checkpoint, add_checkpoint, answer_written, .parameters = "cluster"},

    {"GET", V1 "/export",           LANE_READ, export_all, .parameters = "format, history, logs, progress, cluster, kind, since"},
    {"GET", V1 "/runs/{id}/export", LANE_READ, export_run, .parameters = "format, history, logs, progress, cluster"},

    {"POST",  V1 "/events",              LANE_WRITE, parse_events,  store_events,     .parameters = "cluster, cluster_name", .is_idempotent = true},
    {"POST",  V1 "/runs",                LANE_WRITE, parse_run,     register_run,     answer_written, .parameters = "cluster, cluster_name"},
    {"PATCH", V1 "/runs/{id}",           LANE_WRITE, parse_run,     patch_run,        answer_written, .parameters = "cluster"},
    {"POST",  V1 "/runs/{id}/abort",     LANE_WRITE, parse_abort,   abort_run,        answer_written, .parameters = "cluster"},
    {"POST",  V1 "/runs/{id}/heartbeat", LANE_WRITE, parse_lease,   renew_lease,      .parameters = "cluster"},
    {"POST",  V1 "/runs/{id}/attempts",  LANE_WRITE, parse_attempt, register_attempt, answer_written, .parameters = "cluster"},
    {"PATCH", V1 "/attempts/{id}",       LANE_WRITE, parse_attempt, patch_attempt,    answer_written, .parameters = "cluster"},
    {"POST",  V1 "/clusters/{id}/end",   LANE_WRITE, NULL,          end_cluster,      answer_written, .needs = RIGHT_END_CLUSTERS},
    {"PATCH", V1 "/clusters/{id}",       LANE_WRITE, parse_cluster, patch_cluster,    answer_written, .needs = RIGHT_ADMIN},
    {"DELETE", V1 "/clusters/{id}",      LANE_WRITE, parse_deletion, delete_cluster,  .parameters = "forget", .needs = RIGHT_END_CLUSTERS},
    {"POST",  V1 "/prune",               LANE_WRITE, parse_prune,   run_prune,        .parameters = "retain, retain_tasks, retain_logs, dry_run", .needs = RIGHT_ADMIN},

    {"GET",    V1 "/tokens",             LANE_READ,  list_tokens, .needs = RIGHT_ADMIN},
    {"POST",   V1 "/tokens",             LANE_WRITE, parse_token, create_token, spread_tokens, .needs = RIGHT_ADMIN},
    {"DELETE", V1 "/tokens/{id}",        LANE_WRITE, NULL,        revoke_token, spread_tokens, .needs = RIGHT_ADMIN},
    {"GET",    V1 "/webhooks",           LANE_READ,  list_webhooks, .needs = RIGHT_ADMIN},
    {"POST",   V1 "/webhooks",           LANE_WRITE, parse_webhook, create_webhook, .needs = RIGHT_ADMIN},
    {"GET",    V1 "/webhooks/{id}",      LANE_READ,  get_webhook, .needs = RIGHT_ADMIN},
    {"DELETE", V1 "/webhooks/{id}",      LANE_WRITE, NULL, delete_webhook, .needs = RIGHT_ADMIN},
    {"POST",   V1 "/webhooks/{id}/test", LANE_WRITE, NULL, test_webhook, .needs = RIGHT_ADMIN},
};
// clang-format on

const size_t route_count = COUNT(routes);
