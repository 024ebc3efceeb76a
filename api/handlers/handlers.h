/* The handlers that routes.c names. Each parses, asks the store, and renders. */
#pragma once

#include "api/http/call.h"
#include "store/query/query.h"

/* records.c */
bool list_records(struct call *call, struct error *err);
bool get_record(struct call *call, struct error *err);
bool summarise_records(struct call *call, struct error *err);

/* The record that the path's id and ?cluster= name, with its history. */
bool find_record(struct call *call, struct db *db, const struct kind *kind, struct record *record,
                 struct error *err);

/* For a write that found nothing: makes the error ERROR_FORBIDDEN if the path's id is of another
 * team. Always false. */
bool forbid_if_foreign(struct call *call, struct db *db, const struct kind *kind,
                       const char *cluster, struct error *err);

bool answer_in_full(struct call *call, struct db *db, const struct record *record,
                    struct error *err);

/* What a write was about. Its route's `answer` is answer_written(), which shows that as it now is.
 */
struct written {
    const struct kind *kind;
    const char *cluster, *id;
    struct ranks ranks; /* of the workers that it named */
};

void note_written(struct call *call, struct written written);
bool answer_written(struct call *call, struct error *err);

/* bookmarks.c */
bool list_bookmarks(struct call *call, struct error *err);

/* tokens.c */
bool get_caller(struct call *call, struct error *err);
bool list_tokens(struct call *call, struct error *err);
bool parse_token(struct call *call, struct error *err);
bool create_token(struct call *call, struct txn *txn, struct error *err);
bool revoke_token(struct call *call, struct txn *txn, struct error *err);
bool spread_tokens(struct call *call, struct error *err);

/* webhooks.c */
bool list_webhooks(struct call *call, struct error *err);
bool get_webhook(struct call *call, struct error *err);
bool parse_webhook(struct call *call, struct error *err);
bool create_webhook(struct call *call, struct txn *txn, struct error *err);
bool delete_webhook(struct call *call, struct txn *txn, struct error *err);
bool test_webhook(struct call *call, struct txn *txn, struct error *err);

/* events.c */
struct sender;
bool read_sender(const struct call *call, struct sender *sender, struct error *err);
bool parse_events(struct call *call, struct error *err);
bool store_events(struct call *call, struct txn *txn, struct error *err);

/* exports.c */
bool export_all(struct call *call, struct error *err);
bool export_run(struct call *call, struct error *err);

/* runs.c */
bool parse_run(struct call *call, struct error *err);
bool parse_attempt(struct call *call, struct error *err);
bool parse_abort(struct call *call, struct error *err);
bool parse_lease(struct call *call, struct error *err);
bool register_run(struct call *call, struct txn *txn, struct error *err);
bool patch_run(struct call *call, struct txn *txn, struct error *err);
bool abort_run(struct call *call, struct txn *txn, struct error *err);
bool renew_lease(struct call *call, struct txn *txn, struct error *err);
bool register_attempt(struct call *call, struct txn *txn, struct error *err);
bool patch_attempt(struct call *call, struct txn *txn, struct error *err);

/* logs.c */
bool parse_lines(struct call *call, struct error *err);
bool append_lines(struct call *call, struct txn *txn, struct error *err);
bool get_log_text(struct call *call, struct error *err);

/* lines.c */
bool get_lines(struct call *call, struct error *err);

/* progress.c */
bool parse_metrics(struct call *call, struct error *err);
bool parse_checkpoint(struct call *call, struct error *err);
bool add_metrics(struct call *call, struct txn *txn, struct error *err);
bool add_checkpoint(struct call *call, struct txn *txn, struct error *err);

/* series.c, compare.c */
bool get_series(struct call *call, struct error *err);
bool compare_runs(struct call *call, struct error *err);

/* timeline.c, activity.c */
bool get_job_timeline(struct call *call, struct error *err);
bool get_job_activity(struct call *call, struct error *err);

/* The path's job, and those of its tasks that meet the request's conditions. */
bool find_tasks_of_job(struct call *call, struct record *job, struct query *tasks,
                       struct error *err);

/* changes.c */
bool stream_changes(struct call *call, struct error *err);
bool await_end(struct call *call, struct error *err);

/* failure_list.c, failures.c, hosts.c, usage.c */
bool list_failures(struct call *call, struct error *err);
bool rank_hosts(struct call *call, struct error *err);
bool group_failures(struct call *call, struct error *err);
bool group_usage(struct call *call, struct error *err);

/* metrics.c */
bool get_metrics(struct call *call, struct error *err);

/* nodes.c */
bool get_node_resources(struct call *call, struct error *err);

/* clusters.c */
bool parse_cluster(struct call *call, struct error *err);
bool patch_cluster(struct call *call, struct txn *txn, struct error *err);
bool end_cluster(struct call *call, struct txn *txn, struct error *err);

/* retention.c */
bool parse_prune(struct call *call, struct error *err);
bool run_prune(struct call *call, struct txn *txn, struct error *err);
bool parse_deletion(struct call *call, struct error *err);
bool delete_cluster(struct call *call, struct txn *txn, struct error *err);

/* web.c */
bool get_web_file(struct call *call, struct error *err);

/* service.c */
bool get_health(struct call *call, struct error *err);
bool get_readiness(struct call *call, struct error *err);
bool get_version(struct call *call, struct error *err);
bool get_openapi(struct call *call, struct error *err);
