/* The walk: unparsed events first; then, for each cluster, each kind oldest first, dependents
 * before what they depend on; then, if that leaves the cluster over and empty, what remains of it.
 */
#include "store/retention/prune.h"

#include <stdio.h>

#include "store/chunks/point_chunk.h"
#include "store/model/age.h"
#include "store/query/query.h"
#include "store/write/log_removal.h"
#include "store/write/txn_private.h"

enum {
    ROWS_PER_STEP = 400,
    COST_OF_A_QUERY = 4,
    BYTES_AS_COSTLY_AS_A_ROW = 32 << 10,
    MAX_WALKS = 3
};

struct step {
    const struct prune *prune;
    struct prune_progress *at;
    struct db *db;
    struct txn *txn; /* NULL in a dry run */
    int64_t budget;
    struct expiry expiry;
    struct arena arena;
};

static void step_release(struct step *step)
{
    arena_release(&step->arena);
}

static bool goes_with_cluster(const struct kind *kind)
{
    return kind->lifetime == LIVES_AS_CLUSTER;
}

static bool holds_cluster(const struct kind *kind)
{
    return kind != &cluster_kind && kind->lifetime != LIVES_APART && !goes_with_cluster(kind);
}

static bool is_walked(const struct step *step, const struct kind *kind)
{
    if (step->at->stage == PRUNE_RECORDS)
        return holds_cluster(kind) &&
               (step->prune->cluster || cutoff_for(step->prune->cutoffs, kind));
    return goes_with_cluster(kind) || (kind->lifetime == LIVES_APART && step->prune->cluster);
}

static bool may_go(struct step *step, const struct record *record, bool *goes, struct error *err)
{
    const struct prune *prune = step->prune;
    if (!prune->cluster && !goes_with_cluster(record->kind))
        return expiry_judge(&step->expiry, record, goes, err);
    *goes = prune->cluster || !step->at->is_gone ||
            record_last_heard(record, prune->cutoffs.now) < prune->cutoffs.records;
    return true;
}

/* A deleted record's clock may have been wrong, and a mark in the future would refuse live events.
 */
static bool raise_marks(struct step *step, struct watermarks marks, struct error *err)
{
    if (!step->txn || (!marks.records && !marks.tasks))
        return true;
    const int64_t now = txn_now(step->txn);
    return watermarks_raise(step->db, step->at->cluster,
                            (struct watermarks){MIN(marks.records, now), MIN(marks.tasks, now)},
                            err);
}

static bool remove_record(struct step *step, const struct record *record, struct error *err)
{
    step->at->removed[kind_index(record->kind)]++;
    return !step->txn || txn_remove(step->txn, record, err);
}

static bool read_page(struct step *step, const struct kind *kind, struct page *page,
                      struct error *err)
{
    const struct prune_progress *at = step->at;
    /* A record that moves meanwhile is met by the next walk. */
    const struct cursor after = {value_int(at->after_time), at->after_id, "", INT64_MAX};
    struct query query = {kind,
                          at->stage == PRUNE_UNPARSED ? NULL : at->cluster,
                          .order.field = FIELD_START_TIME,
                          .after = *at->after_id ? &after : NULL,
                          .limit = (size_t)step->budget,
                          .byte_limit = MIB(4),
                          .with_history = true,
                          .with_damaged = true};
    /* In a cluster that has expired, a record can start later only by a wrong clock. */
    if (!step->prune->cluster && !goes_with_cluster(kind) && !at->cluster_has_expired)
        query.until = value_int(cutoff_for(step->prune->cutoffs, kind));
    if (!select_page(step->db, &query, page, &step->arena, err))
        return false;
    step->budget -= COST_OF_A_QUERY + (int64_t)page->count;
    return true;
}

static void note_place(struct prune_progress *at, int64_t time, const char *id)
{
    at->after_time = time;
    snprintf(at->after_id, sizeof at->after_id, "%s", id);
}

/* Says whether the record itself may go now. If not, the step has done enough. */
static bool remove_chunks(struct step *step, const struct record *record, bool *is_ready,
                          struct error *err)
{
    *is_ready = true;
    if (!step->txn || !record->kind->has_chunks)
        return true;
    if (record->kind == &series_kind) {
        step->budget -= MIN(record->values[SERIES_COUNT].integer / POINTS_PER_CHUNK, ROWS_PER_STEP);
        return chunks_delete(step->db, chunk_owner_of(record), 0, INT64_MAX, err);
    }
    step->budget -=
        MIN(record->values[LOG_STORED_BYTES].integer / BYTES_AS_COSTLY_AS_A_ROW, ROWS_PER_STEP);
    return log_prepare_removal(&step->txn->set, record, !step->prune->cluster, is_ready, err);
}

/* Takes one page, or as much as the budget allows, and says whether that was the kind's last. */
static bool walk_kind(struct step *step, const struct kind *kind, bool *is_finished,
                      struct error *err)
{
    struct prune_progress *at = step->at;
    struct watermarks marks = {0};
    struct page page;
    if (!read_page(step, kind, &page, err))
        return false;
    size_t done = 0;
    for (; done < page.count && (!done || step->budget > -ROWS_PER_STEP); done++) {
        const struct record *record = &page.records[done];
        int64_t *mark = watermark_for(&marks, kind);
        bool goes, is_ready = true;
        if (!may_go(step, record, &goes, err) ||
            (goes && !remove_chunks(step, record, &is_ready, err)))
            return false;
        if (!is_ready) {
            step->budget = 0;
            break;
        }
        if (goes && !remove_record(step, record, err))
            return false;
        /* Logs have a time of their own, which says nothing of the records. */
        if (goes && holds_cluster(kind) &&
            (kind != &log_kind || step->prune->cluster || at->cluster_has_expired))
            *mark = MAX(*mark, record_last_heard(record, step->prune->cutoffs.now));
        at->keeps_some |= !goes;
        note_place(at, record->sort_time, record_id(record));
    }
    *is_finished = !page.next && done == page.count;
    if (*is_finished)
        note_place(at, 0, "");
    return raise_marks(step, marks, err);
}

static void enter(struct prune_progress *at, enum prune_stage stage)
{
    at->stage = stage;
    at->kind = 0;
}

/* The next cluster that began before a cutoff, or that has gone and left something behind. */
static bool next_cluster(struct step *step, struct error *err)
{
    static const char sql[] =
        "SELECT k.id, c.serial FROM cluster_keys k LEFT JOIN clusters c ON c.id = k.id"
        " WHERE k.id > ?1 AND ?3 IN ('', k.team) AND (c.sort_time <= ?2 OR c.serial IS NULL AND"
        " (EXISTS (SELECT 1 FROM feeds WHERE cluster = k.key)"
        " OR EXISTS (SELECT 1 FROM bookmarks WHERE cluster = k.key))) ORDER BY k.id LIMIT 1";
    const struct cutoffs *cutoffs = &step->prune->cutoffs;
    struct prune_progress *at = step->at;
    step->budget -= COST_OF_A_QUERY;
    at->keeps_some = false;
    enter(at, PRUNE_DONE);
    SCOPED(stmt) row =
        stmt_start(step->db, sql,
                   ARGS(value_text(arena_string(&step->arena, at->cluster)),
                        value_int(MAX(cutoffs->records, MAX(cutoffs->tasks, cutoffs->logs))),
                        db_team_or_empty(step->db)));
    if (stmt_next(&row)) {
        snprintf(at->cluster, sizeof at->cluster, "%s", stmt_value(&row, 0).text);
        at->is_gone = !value_is_set(stmt_value(&row, 1));
        enter(at, at->is_gone ? PRUNE_REMAINS : PRUNE_RECORDS);
    }
    const struct record *cluster = NULL;
    if (!stmt_finish(&row, err) ||
        (at->stage == PRUNE_RECORDS &&
         !select_even_if_damaged(step->db, &cluster_kind, at->cluster, at->cluster, &cluster,
                                 &step->arena, err)))
        return false;
    at->cluster_has_expired = cluster && has_expired(*cutoffs, cluster);
    return true;
}

/* A dry run has removed nothing, so it goes by what the walk met. */
static bool find_leftovers(struct step *step, bool *has_some, struct error *err)
{
    *has_some = step->at->keeps_some;
    for (size_t k = 0; step->txn && k < kind_count && !*has_some; k++) {
        const struct kind *kind = all_kinds[k];
        const struct query query = {kind, step->at->cluster, .order = NEWEST_FIRST, .limit = 1,
                                    .with_damaged = true};
        struct page newest = {0};
        if (holds_cluster(kind) && !select_page(step->db, &query, &newest, &step->arena, err))
            return false;
        *has_some = newest.count;
    }
    return true;
}

/* Whether nothing keeps the cluster any longer. Its record is NULL if that has gone already. */
static bool judge_cluster(struct step *step, const struct record **cluster, bool *goes,
                          struct error *err)
{
    const struct prune *prune = step->prune;
    const char *id = step->at->cluster;
    bool stays = true;
    if (!select_even_if_damaged(step->db, &cluster_kind, id, id, cluster, &step->arena, err))
        return false;
    if ((prune->cluster || (*cluster && has_expired(prune->cutoffs, *cluster))) &&
        !find_leftovers(step, &stays, err))
        return false;
    *goes = !stays;
    return true;
}

static bool remove_cluster(struct step *step, const struct record *cluster, struct error *err)
{
    const int64_t heard = cluster ? record_last_heard(cluster, step->prune->cutoffs.now) : 0;
    return (!cluster || remove_record(step, cluster, err)) &&
           (step->prune->forgets ? watermarks_forget(step->db, step->at->cluster, err)
                                 : raise_marks(step, (struct watermarks){heard, heard}, err));
}

/* It is judged again after its remains have gone, since events may have come meanwhile. */
static bool leave_stage(struct step *step, struct error *err)
{
    struct prune_progress *at = step->at;
    const struct record *cluster;
    bool goes;
    if (!judge_cluster(step, &cluster, &goes, err))
        return false;
    if (goes && at->stage == PRUNE_RECORDS) {
        enter(at, PRUNE_REMAINS);
        return true;
    }
    if (!step->prune->cluster)
        enter(at, PRUNE_NEXT_CLUSTER);
    else
        enter(at, goes || ++at->walks == MAX_WALKS ? PRUNE_DONE : PRUNE_RECORDS);
    return !goes || remove_cluster(step, cluster, err);
}

static bool advance(struct step *step, struct error *err)
{
    struct prune_progress *at = step->at;
    bool is_finished = true;
    if (at->stage == PRUNE_NEXT_CLUSTER)
        return next_cluster(step, err);
    if (at->stage == PRUNE_UNPARSED && step->prune->cluster) {
        snprintf(at->cluster, sizeof at->cluster, "%s", step->prune->cluster);
        enter(at, PRUNE_RECORDS);
    } else if (at->stage == PRUNE_UNPARSED) {
        if (step->prune->cutoffs.records && !walk_kind(step, &unparsed_kind, &is_finished, err))
            return false;
        enter(at, is_finished ? PRUNE_NEXT_CLUSTER : PRUNE_UNPARSED);
        return true;
    }
    if (at->kind == kind_count)
        return leave_stage(step, err);
    const struct kind *kind = all_kinds[kind_count - 1 - at->kind];
    if (is_walked(step, kind) && !walk_kind(step, kind, &is_finished, err))
        return false;
    at->kind += is_finished;
    return true;
}

static bool take_step(struct prune *prune, struct db *db, struct txn *txn, struct error *err)
{
    SCOPED(step) step = {prune, &prune->progress, db, txn, ROWS_PER_STEP};
    step.expiry = (struct expiry){db, prune->cutoffs, &step.arena};
    while (step.budget > 0 && step.arena.size < MIB(4) && !prune_is_done(prune))
        if (!advance(&step, err))
            return false;
    return true;
}

static int64_t shorter(int64_t a, int64_t b)
{
    return a && b ? MIN(a, b) : a + b;
}

int64_t retain_shortest(struct retain retain)
{
    return shorter(retain.records, shorter(retain.tasks, retain.logs));
}

static int64_t cutoff(int64_t retain, int64_t now)
{
    return retain ? MAX(now - retain, 1) : 0;
}

bool prune_plan(struct prune *prune, struct retain retain, int64_t now, struct error *err)
{
    if (retain.records && retain.tasks > retain.records)
        return error_invalid(err, "tasks: tasks cannot be retained for longer than their jobs");
    if (retain.records && retain.logs > retain.records)
        return error_invalid(err, "logs: logs cannot be retained for longer than their runs");
    prune->cutoffs = (struct cutoffs){cutoff(retain.records, now),
                                      cutoff(shorter(retain.tasks, retain.records), now),
                                      cutoff(shorter(retain.logs, retain.records), now)};
    return true;
}

bool prune_write(void *context, struct txn *txn, struct error *err)
{
    struct prune *prune = context;
    struct db *db;
    if (txn_is_retry(txn))
        prune->progress = prune->before_step;
    prune->before_step = prune->progress;
    prune->cutoffs.now = txn_now(txn);
    if (!txn_reader(txn, &db, err) || !take_step(prune, db, prune->is_dry_run ? NULL : txn, err))
        return false;
    if (txn_is_retry(txn))
        db_use_reserve(db); /* only now does it have the transaction to itself */
    known_watermarks_release(&txn->watermarks);
    if (!prune_is_done(prune) && !(prune->stop && *prune->stop))
        txn_continue_later(txn);
    return true;
}

bool prune_count(struct prune *prune, struct store *store, struct error *err)
{
    prune->cutoffs.now = store_now(store);
    while (!prune_is_done(prune)) {
        SCOPED(snapshot) snapshot = {0};
        if (!snapshot_take(&snapshot, store, err) || !take_step(prune, snapshot.db, NULL, err))
            return false;
    }
    return true;
}

bool prune_has_begun(const struct prune *prune, const struct txn *txn)
{
    return (txn_is_retry(txn) ? &prune->before_step : &prune->progress)->stage != PRUNE_UNPARSED;
}

bool prune_is_done(const struct prune *prune)
{
    return prune->progress.stage == PRUNE_DONE;
}

bool prune_was_outrun(const struct prune *prune)
{
    return prune->progress.walks == MAX_WALKS;
}

bool prune_has_watermarks(struct db *db, const char *cluster, bool *has_some, struct error *err)
{
    static const char sql[] = "SELECT 1 FROM cluster_keys WHERE id = ?1 AND ?2 IN ('', team)"
                              " AND (pruned_until > 0 OR tasks_pruned_until > 0)";
    int64_t found = 0;
    const bool ok =
        db_get_int(db, sql, ARGS(value_text(cluster), db_team_or_empty(db)), &found, err);
    *has_some = found;
    return ok;
}

bool prune_shows(const struct kind *kind)
{
    return !kind->part_of && !kind->is_bookkeeping;
}

int64_t prune_total(const struct prune *prune)
{
    int64_t total = 0;
    for (size_t k = 0; k < kind_count; k++)
        total += prune_shows(all_kinds[k]) ? prune->progress.removed[k] : 0;
    return total;
}
