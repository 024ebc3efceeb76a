#include "store/query/progress.h"

#include "store/db/db.h"
#include "store/model/kinds.h"

#define OF_CLUSTER SQL_UNINDEXED "cluster = (SELECT key FROM cluster_keys WHERE id = ?2)"

/* An index has all of this, so that thousands of them cost little. */
static bool select_checkpoints(struct db *db, const struct record *run,
                               struct progress_evidence *evidence, struct arena *arena,
                               struct error *err)
{
    static const char sql[] = "SELECT sort_time, attempt_id FROM checkpoints"
                              " WHERE run_id = ?1 AND " OF_CLUSTER " ORDER BY sort_time";
    SCOPED(stmt) row = stmt_start(db, sql, ARGS(run->values[FIELD_ID], run->values[FIELD_CLUSTER]));
    while (stmt_next(&row))
        ARENA_PUSH(arena, evidence->checkpoints, evidence->checkpoint_count) =
            (struct checkpoint_mark){stmt_value(&row, 0).integer,
                                     value_copy(arena, stmt_value(&row, 1)).text};
    return stmt_finish(&row, err);
}

/* Of several with one time, the highest step. */
static bool select_last_checkpoint(struct db *db, const struct record *run,
                                   struct progress_evidence *evidence, struct arena *arena,
                                   struct error *err)
{
    static const char sql[] =
        "SELECT id FROM checkpoints WHERE run_id = ?1 AND " OF_CLUSTER
        " AND sort_time = ?3 ORDER BY step DESC NULLS LAST, path DESC LIMIT 1";
    if (!evidence->checkpoint_count)
        return true;
    const int64_t time = evidence->checkpoints[evidence->checkpoint_count - 1].time;
    SCOPED(stmt) row = stmt_start(
        db, sql, ARGS(run->values[FIELD_ID], run->values[FIELD_CLUSTER], value_int(time)));
    const char *id = stmt_next(&row) ? value_copy(arena, stmt_value(&row, 0)).text : NULL;
    return stmt_finish(&row, err) &&
           (!id || select_even_if_damaged(db, &checkpoint_kind, record_cluster(run), id,
                                          &evidence->last_checkpoint, arena, err));
}

/* A feed may take over from an import, and has then brought nothing if the run already hung. */
static bool select_feed(struct db *db, const struct record *run, struct progress_evidence *evidence,
                        struct arena *arena, struct error *err)
{
    const struct record *newest = newest_reporter(evidence);
    const char *id = newest ? record_text(newest, REPORTER_FEED) : NULL;
    if (id)
        return select_even_if_damaged(db, &feed_kind, record_cluster(run), id, &evidence->feed,
                                      arena, err);
    const struct query query = {&feed_kind, record_cluster(run),
                                .order = {FEED_PROGRESS_READ_TIME, .descending = true}, .limit = 1};
    struct page feeds = {0};
    if (progress_is_from_ray(evidence) && !select_page(db, &query, &feeds, arena, err))
        return false;
    if (feeds.count && value_is_set(feeds.records->values[FEED_PROGRESS_READ_TIME]))
        evidence->feed = feeds.records;
    return true;
}

bool select_progress_evidence(struct db *db, const struct record *run,
                              struct progress_evidence *evidence, struct arena *arena,
                              struct error *err)
{
    const struct query query = query_children(run, &reporter_kind, REPORTER_RUN_ID, arena);
    struct page reporters;
    if (!select_page(db, &query, &reporters, arena, err))
        return false;
    evidence->reporters = reporters.records;
    evidence->reporter_count = reporters.count;
    return select_checkpoints(db, run, evidence, arena, err) &&
           select_last_checkpoint(db, run, evidence, arena, err) &&
           select_feed(db, run, evidence, arena, err);
}

bool select_attempts(struct db *db, const char *cluster, const char *run_id, struct page *attempts,
                     struct arena *arena, struct error *err)
{
    struct query query = {&attempt_kind, cluster, .order.field = FIELD_START_TIME,
                          .with_damaged = true};
    query_where(&query, ATTEMPT_RUN_ID, value_text(run_id), arena);
    return select_page(db, &query, attempts, arena, err);
}

#define QUIET_RANKS(link)                                                                    \
    "SELECT world_rank, last_line_time, id FROM (SELECT world_rank, last_line_time, id,"     \
    " row_number() OVER (PARTITION BY world_rank ORDER BY last_line_time DESC, id) AS place" \
    " FROM logs WHERE " link " = ?1 AND " OF_CLUSTER " AND world_rank IS NOT NULL"           \
    " AND line_count > 0) AS ranked WHERE place = 1 ORDER BY last_line_time, world_rank LIMIT ?3"

static bool read_quiet_ranks(struct db *db, const char *sql, const struct record *owner,
                             struct quiet_rank **ranks, size_t *count, struct arena *arena,
                             struct error *err)
{
    SCOPED(stmt) row = stmt_start(
        db, sql,
        ARGS(owner->values[FIELD_ID], owner->values[FIELD_CLUSTER], value_int(MAX_QUIET_RANKS)));
    while (stmt_next(&row))
        ARENA_PUSH(arena, *ranks, *count) =
            (struct quiet_rank){stmt_value(&row, 0).integer, stmt_value(&row, 1).integer,
                                value_copy(arena, stmt_value(&row, 2)).text};
    return stmt_finish(&row, err);
}

bool select_quiet_ranks(struct db *db, const struct record *run, struct quiet_rank **ranks,
                        size_t *count, struct arena *arena, struct error *err)
{
    struct page attempts;
    *ranks = NULL;
    *count = 0;
    if (!select_attempts(db, record_cluster(run), record_id(run), &attempts, arena, err) ||
        (attempts.count &&
         !read_quiet_ranks(db, QUIET_RANKS("attempt_id"), &attempts.records[attempts.count - 1],
                           ranks, count, arena, err)))
        return false;
    /* Lines may be posted for a rank without naming an attempt. */
    return *count || read_quiet_ranks(db, QUIET_RANKS("attempt_id IS NULL AND run_id"), run, ranks,
                                      count, arena, err);
}
