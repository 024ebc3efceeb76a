#include "store/admin/pair.h"

#include "store/lines/pairing.h"
#include "store/model/kinds.h"
#include "store/write/log_edit.h"
#include "store/write/txn_private.h"

enum { LOGS_PER_STEP = 64, LINES_PER_ROW = 1 << 15, LINES_PER_STEP = 1 << 18 };

struct pair_job {
    struct chunk_owner log; /* that has grown */
    struct value worker_id;
    int64_t line_count;
    bool is_done;

    struct log_pair pair;
    struct pairing *rows;
    size_t row_count;
};

struct pair_step {
    struct pair_job *jobs;
    size_t count;
    int64_t lines;
    struct arena arena;
};

static void pair_step_release(struct pair_step *step)
{
    arena_release(&step->arena);
}

/* The condition is that of the index logs_to_pair. */
static bool list_logs(struct db *db, struct pair_step *step, struct error *err)
{
    static const char sql[] = "SELECT " SQL_CLUSTER_ID ", id, worker_id, line_count FROM logs t"
                              " WHERE line_count - paired_lines >= 500 AND worker_id IS NOT NULL"
                              " ORDER BY paired_lines LIMIT ?1";
    struct arena *arena = &step->arena;
    SCOPED(stmt) row = stmt_start(db, sql, ARGS(value_int(LOGS_PER_STEP)));
    while (stmt_next(&row))
        ARENA_PUSH(arena, step->jobs, step->count) =
            (struct pair_job){{value_copy(arena, stmt_value(&row, 0)).text,
                               value_copy(arena, stmt_value(&row, 1)).text},
                              value_copy(arena, stmt_value(&row, 2)),
                              stmt_value(&row, 3).integer};
    return stmt_finish(&row, err);
}

static bool is_planned(const struct pair_step *step, const struct pair_job *job)
{
    for (const struct pair_job *earlier = step->jobs; earlier < job; earlier++)
        if (value_equal(earlier->worker_id, job->worker_id) &&
            strcmp(earlier->log.cluster, job->log.cluster) == 0)
            return true;
    return false;
}

/* What follows the last echo is left for later, since its messages may be yet to come. */
static bool pair_rest(struct db *db, struct pair_step *step, struct pair_job *job,
                      const struct line_source *bare, struct error *err)
{
    job->pair = source_pair(bare);
    struct pair_place place;
    if (!pairings_find_place(db, job->pair, INT64_MAX, &place, err))
        return false;
    while (!job->is_done && step->lines < LINES_PER_STEP) {
        struct pairing row;
        if (!pair_lines(db, bare, place, bare->whole_lines, LINES_PER_ROW, &row, &step->arena, err))
            return false;
        while (row.runs.count && row.runs.items[row.runs.count - 1].to > row.end.line)
            row.runs.count--;
        if (row.end.line > place.line)
            ARENA_PUSH(&step->arena, job->rows, job->row_count) = row;
        step->lines += row.end.line - place.line;
        job->is_done = row.is_done;
        place = row.end;
    }
    return true;
}

static bool plan_job(struct db *db, struct pair_step *step, struct pair_job *job, struct error *err)
{
    struct line_query query = {{&log_kind, job->log.cluster}};
    struct line_sources sources;
    query_where(&query.logs, LOG_WORKER_ID, job->worker_id, &step->arena);
    if (!sources_select(db, &query, &sources, &step->arena, err))
        return false;
    for (size_t i = 0; i < sources.count; i++)
        if (sources.items[i].echoes)
            return pair_rest(db, step, job, &sources.items[i], err);
    job->is_done = true;
    return true;
}

/* A damaged log must not hold up the others. */
static bool plan_step(struct store *store, struct pair_step *step, struct error *err)
{
    SCOPED(snapshot) snapshot = {0};
    if (!snapshot_take(&snapshot, store, err) || !list_logs(snapshot.db, step, err))
        return false;
    for (struct pair_job *job = step->jobs;
         job < step->jobs + step->count && step->lines < LINES_PER_STEP; job++) {
        if (is_planned(step, job) || plan_job(snapshot.db, step, job, err))
            continue;
        if (err->kind != ERROR_DAMAGED)
            return false;
        job->is_done = true;
    }
    return true;
}

/* Since they were read, a log may have been pruned, or another server may have paired them. */
static bool insert_rows(struct txn *txn, const struct pair_job *job, struct error *err)
{
    struct db *db;
    struct pair_place stored;
    const struct record *bare, *counterpart;
    SCOPED(arena) arena = {0};
    if (!txn_reader(txn, &db, err) ||
        !pairings_find_place(db, job->pair, INT64_MAX, &stored, err) ||
        !select_even_if_damaged(db, &log_kind, job->log.cluster, job->pair.bare.id, &bare, &arena,
                                err) ||
        !select_even_if_damaged(db, &log_kind, job->log.cluster, job->pair.counterpart_id,
                                &counterpart, &arena, err))
        return false;
    for (size_t i = 0;
         bare && counterpart && stored.line == job->rows[0].start.line && i < job->row_count; i++)
        if (!pairings_insert(db, job->pair, job->rows[i].runs, job->rows[i].end, err))
            return false;
    return true;
}

static bool note_done(struct txn *txn, const struct pair_job *job, struct error *err)
{
    struct arena *arena = &txn->set.arena;
    const struct report about = report_new(&log_kind, arena_string(arena, job->log.cluster),
                                           arena_string(arena, job->log.id), txn_now(txn), arena);
    struct log_edit edit;
    if (!log_edit_begin(&edit, &txn->set, &about, err))
        return err->kind == ERROR_DAMAGED &&
               db_run(txn->set.db, "UPDATE logs SET paired_lines = line_count WHERE id = ?1",
                      ARGS(about.values[FIELD_ID]), err);
    edit.report.values[LOG_PAIRED_LINES] = value_int(job->line_count);
    return !workset_record(&txn->set, edit.entry) || log_edit_end(&edit, err);
}

static bool apply(void *context, struct txn *txn, struct error *err)
{
    const struct pair_step *step = context;
    for (const struct pair_job *job = step->jobs; job < step->jobs + step->count; job++)
        if ((job->row_count && !insert_rows(txn, job, err)) ||
            (job->is_done && !note_done(txn, job, err)))
            return false;
    return true;
}

bool pair_some_logs(struct store *store, bool *has_more, struct error *err)
{
    SCOPED(pair_step) step = {0};
    if (!plan_step(store, &step, err))
        return false;
    *has_more = step.count == LOGS_PER_STEP;
    for (size_t i = 0; i < step.count; i++)
        *has_more |= !step.jobs[i].is_done;
    return !step.count || store_write(store, apply, &step, err);
}
