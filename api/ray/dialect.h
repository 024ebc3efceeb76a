/* What the handlers of Ray's routes share. */
#pragma once

#include "api/http/call.h"
#include "api/json/json.h"
#include "store/base/map.h"
#include "store/model/kinds.h"
#include "store/query/query.h"

/* Where a reply is being written, and what it may ask while it is. */
struct ray {
    struct call *call;
    const char *cluster;
    struct db *db;
    struct arena *arena;
    struct jw *out;
    const void *subject;  /* the route's, for a handler that serves several */
    struct map *node_ips; /* those that find_ip() has looked up, in the call's arena */
};

typedef bool ray_handler(struct ray *ray, struct error *err);

/* state.c, summaries.c, lineage.c */
ray_handler list_state, list_nothing, summarise_actors, summarise_tasks, summarise_objects;
/* jobs.c, classic.c */
ray_handler list_jobs, get_job, get_job_logs, list_classic_jobs, get_classic_job;
/* log_list.c, log_text.c */
ray_handler list_log_files, get_log_file, stream_log_file;
/* train.c */
ray_handler list_v2_runs, list_v1_runs;
/* data.c, timeline.c */
ray_handler list_datasets, get_task_timeline;
/* dashboard_actors.c, dashboard_nodes.c, version.c, front_end.c */
ray_handler list_logical_actors, get_logical_actor, list_dashboard_nodes, get_dashboard_node;
ray_handler get_ray_version, get_cluster_metadata;
bool get_front_end_file(struct call *call, const char *path, struct error *err);

/* The start of {"result": true, "msg": ..., "data": {, and the two braces that end it. */
void envelope_begin(struct jw *out, bool result, const char *message);
void envelope_end(struct jw *out);

#define TEXT_TYPE "text/plain; charset=utf-8"

/* Answers with plain text, as Ray does for some errors. */
bool answer_text(struct ray *ray, int status, const char *text);

/* Leaves out the escapes that colour text on a terminal. */
void put_without_colours(struct buffer *out, const char *text, size_t size);

/* A query on the cluster. */
static inline struct query ray_query(const struct ray *ray, const struct kind *kind)
{
    return (struct query){kind, ray->cluster};
}

void query_exclude(struct query *query, field_id field, struct value value, struct arena *arena);
bool count_matches(struct ray *ray, const struct query *query, int64_t *count, struct error *err);

/* Tells a query by id how best to find the first `limit` of its `matches`. */
bool choose_plan(struct ray *ray, struct query *query, int64_t matches, struct error *err);

/* Calls `visit` for each match, a page at a time. The record, and what is put in the arena, last
 * only for the call. */
typedef bool record_visitor(struct ray *ray, const struct record *record, struct error *err);
bool visit_all(struct ray *ray, struct query query, record_visitor *visit, struct error *err);

/* The rest of a reply: what `write` makes of each match of the queries, then `closing`. */
struct rest {
    struct query queries[2];
    size_t query_count;
    int64_t limit; /* of records in all; negative for none */
    record_visitor *write;
    const char *closing;
};

/* Writes the first page now, and the others as the client reads them. What the queries and the
 * subject point to must be in the call's arena. */
bool write_rest(struct ray *ray, const struct rest *rest, struct error *err);

/* A job as /api/jobs/ shows it, and its driver's log. */
record_visitor write_job, write_job_logs;

/* By its submission id or any of its drivers' ids; NULL if there is none. */
bool find_job(struct ray *ray, const char *id, const struct record **job, struct error *err);
