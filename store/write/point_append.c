#include "store/write/point_append.h"

#include <inttypes.h>

#include "store/base/log.h"
#include "store/model/kinds.h"
#include "store/model/progress/digest.h"
#include "store/query/progress.h"
#include "store/write/series_edit.h"
#include "store/write/trial_ids.h"
#include "store/write/txn_private.h"

/* A reporter that the batch has points of. Its digest is read once and written once. */
struct open_reporter {
    struct reporter reporter;
    struct digest digest;
    int64_t first_time; /* of the points that were new; 0 if none was */
    bool is_known;
};

struct appending {
    struct txn *txn;
    struct batch *batch;
    struct map reporters; /* by id */
    struct map attempts;  /* a struct page for each run */
    struct error refusal; /* the first */
    struct arena arena;
};

static void appending_release(struct appending *appending)
{
    arena_release(&appending->arena);
}

/* Always true: the rest goes on. A feed that was refused would never get past these points. */
static bool leave_out(struct appending *appending, const struct point_piece *piece,
                      const struct error *why)
{
    if (!piece->is_posted && !appending->refusal.message[0])
        log_warning("points are left out: %s", why->message);
    if (!appending->refusal.kind) {
        appending->refusal = *why;
        appending->refusal.kind = piece->is_posted ? why->kind : ERROR_NONE;
    }
    return true;
}

static bool get_entry(struct workset *set, const struct report *report, struct entry **entry,
                      struct error *err)
{
    return workset_get(set, report->kind, report->values[FIELD_CLUSTER].text,
                       report->values[FIELD_ID].text, entry, err);
}

static struct open_reporter *open_reporter(struct appending *appending,
                                           const struct reporter *reporter, struct entry *entry)
{
    struct arena *arena = &appending->arena;
    const struct value id = entry->record.values[FIELD_ID];
    struct map_entry *slot = map_entry(&appending->reporters, arena, id.text, id.size);
    if (!slot->value) {
        struct open_reporter *open = slot->value = ARENA_NEW(arena, struct open_reporter, 1);
        const struct record *known = workset_record(&appending->txn->set, entry);
        *open = (struct open_reporter){*reporter, .is_known = known};
        if (known)
            digest_read(&open->digest, known, arena);
    }
    return slot->value;
}

static struct period span_of(struct points points)
{
    struct period span = {INT64_MAX};
    for (size_t i = 0; i < points.count; i++)
        span = (struct period){MIN(span.start, points.items[i].time),
                               MAX(span.end, points.items[i].time)};
    return span;
}

static bool note_growth(struct appending *appending, const struct point_piece *piece,
                        const struct series_edit *edit, struct entry *entry, struct error *err)
{
    struct txn *txn = appending->txn;
    if (!edit->added.count)
        return true;
    const struct period span = span_of(edit->added);
    const struct record *known = workset_record(&txn->set, entry);
    struct report report =
        series_report(&piece->reporter, piece->name, span.start, &txn->set.arena);
    report.values[SERIES_LAST_TIME] = value_int(span.end);
    report.values[SERIES_COUNT] =
        value_int((known ? known->values[SERIES_COUNT].integer : 0) + edit->growth);
    for (field_id i = PROGRESS_RUN_ID; i < SERIES_FIELD_COUNT; i++)
        report.values[i] = value_copy(&txn->set.arena, report.values[i]);
    appending->batch->added_points += (int64_t)edit->added.count;
    bool is_new;
    return workset_add(&txn->set, entry, &report, &is_new, err);
}

/* `added` is set to those that were new. */
static bool insert_points(struct appending *appending, const struct point_piece *piece,
                          struct entry *series, struct points *added, struct arena *arena,
                          struct error *err)
{
    struct series_edit edit = {appending->txn->set.db, chunk_owner_of(&series->record),
                               piece->is_untimed};
    struct error why;
    if (!series_insert(&edit, piece->points, arena, err) ||
        !note_growth(appending, piece, &edit, series, err))
        return false;
    *added = edit.added;
    if (edit.full_step < 0)
        return true;
    error_format(&why, ERROR_INVALID,
                 "'%.100s' is past the limit of %d values for one step, at step %" PRId64,
                 piece->name, MAX_VALUES_OF_STEP, edit.full_step);
    return leave_out(appending, piece, &why);
}

static bool append_piece(struct appending *appending, const struct point_piece *piece,
                         struct error *err)
{
    struct txn *txn = appending->txn;
    SCOPED(arena) arena = {0};
    const int64_t time = span_of(piece->points).end;
    const struct report about_series = series_report(&piece->reporter, piece->name, time, &arena),
                        about_reporter = reporter_report(&piece->reporter, time, &arena);
    struct entry *series, *reporter;
    struct error why;
    bool is_expired;
    if (!watermarks_judge(&txn->watermarks, &txn->set, &about_reporter, &is_expired, err) ||
        !get_entry(&txn->set, &about_series, &series, err) ||
        !get_entry(&txn->set, &about_reporter, &reporter, err))
        return false;
    appending->batch->expired += is_expired;
    if (is_expired)
        return true;
    if (!row_check_whole(&series->record, &why) || !row_check_whole(&reporter->record, &why))
        return leave_out(appending, piece, &why);

    struct open_reporter *open = open_reporter(appending, &piece->reporter, reporter);
    if (open->digest.newest.count >= MAX_SERIES_NAMES &&
        !map_find(&open->digest.newest, piece->name, strlen(piece->name))) {
        error_format(&why, ERROR_INVALID, "'%.100s' is past the limit of %d names in an attempt",
                     piece->name, MAX_SERIES_NAMES);
        return leave_out(appending, piece, &why);
    }
    struct points added;
    if (!insert_points(appending, piece, series, &added, &arena, err))
        return false;
    if (!added.count)
        return true;
    const int64_t first = span_of(added).start;
    digest_add(&open->digest, piece->name, added, burst_slack(txn->times.stall_after),
               &appending->arena);
    open->first_time = open->first_time ? MIN(open->first_time, first) : first;
    return true;
}

/* A trial has its last result itself, and so needs no reporter. */
static bool append_to_trial(struct appending *appending, struct point_piece piece,
                            struct error *err)
{
    struct txn *txn = appending->txn;
    if (!trial_find_id(&txn->set, piece.reporter.cluster, &piece.reporter.trial, err))
        return false;
    SCOPED(arena) arena = {0};
    const struct report about =
        series_report(&piece.reporter, piece.name, span_of(piece.points).end, &arena);
    struct entry *series;
    struct points added;
    struct error why;
    bool is_expired;
    if (!watermarks_judge(&txn->watermarks, &txn->set, &about, &is_expired, err) ||
        !get_entry(&txn->set, &about, &series, err))
        return false;
    appending->batch->expired += is_expired;
    if (is_expired)
        return true;
    if (!row_check_whole(&series->record, &why))
        return leave_out(appending, &piece, &why);
    return insert_points(appending, &piece, series, &added, &arena, err) &&
           (!added.count || txn_note_cluster_exists(txn, &about, err));
}

static bool find_attempts(struct appending *appending, const struct reporter *reporter,
                          const struct page **attempts, struct error *err)
{
    struct arena *arena = &appending->arena;
    const char *key = arena_printf(arena, "%zu %s%s", strlen(reporter->cluster), reporter->cluster,
                                   reporter->run_id);
    struct map_entry *slot = map_entry(&appending->attempts, arena, key, strlen(key));
    const bool is_known = slot->value;
    *attempts = slot->value = is_known ? slot->value : ARENA_NEW(arena, struct page, 1);
    struct db *db;
    return is_known ||
           (txn_reader(appending->txn, &db, err) &&
            select_attempts(db, reporter->cluster, reporter->run_id, slot->value, arena, err));
}

static bool append_by_time(struct appending *appending, const struct point_piece *piece,
                           struct error *err)
{
    const struct page *attempts;
    if (!find_attempts(appending, &piece->reporter, &attempts, err))
        return false;
    if (!attempts->count)
        return append_piece(appending, piece, err);
    SCOPED(arena) arena = {0};
    struct points *shares = ARENA_NEW(&arena, struct points, attempts->count);
    for (size_t i = 0; i < piece->points.count; i++) {
        const struct point point = piece->points.items[i];
        struct points *share =
            &shares[attempt_at(attempts->records, attempts->count, point.time) - attempts->records];
        ARENA_PUSH(&arena, share->items, share->count) = point;
    }
    for (size_t i = 0; i < attempts->count; i++) {
        struct point_piece share = *piece;
        share.reporter.attempt_id = record_id(&attempts->records[i]);
        share.points = shares[i];
        if (share.points.count && !append_piece(appending, &share, err))
            return false;
    }
    return true;
}

static bool append_anywhere(struct appending *appending, const struct point_piece *piece,
                            struct error *err)
{
    if (piece->reporter.trial.id)
        return append_to_trial(appending, *piece, err);
    const bool is_placed = piece->reporter.actor_id || piece->reporter.attempt_id;
    return (is_placed ? append_piece : append_by_time)(appending, piece, err);
}

/* Even a repeat tells which feed reads the reporter now. */
static bool save_reporter(struct txn *txn, struct open_reporter *open, struct error *err)
{
    struct arena *arena = &txn->set.arena;
    if (!open->first_time && !(open->is_known && open->reporter.feed))
        return true;
    const int64_t time = open->first_time ? open->first_time : TIME_MAX - 1;
    struct report report = reporter_report(&open->reporter, time, arena);
    for (field_id i = 0; i < reporter_kind.field_count; i++)
        report.values[i] = value_copy(arena, report.values[i]);
    if (open->first_time)
        digest_write(&open->digest, burst_slack(txn->times.stall_after), report.values, arena);
    return txn_report(txn, &report, err) &&
           (!open->first_time || txn_note_cluster_exists(txn, &report, err));
}

bool points_append(struct txn *txn, struct batch *batch, struct error *err)
{
    SCOPED(appending) appending = {txn, batch};
    batch->added_points = 0;
    for (size_t i = 0; i < batch->point_piece_count; i++) {
        if (!append_anywhere(&appending, &batch->point_pieces[i], err) ||
            !txn_bound_memory(txn, err))
            return false;
    }
    for (const struct map_entry *entry = appending.reporters.first; entry; entry = entry->next)
        if (!save_reporter(txn, entry->value, err))
            return false;
    return !appending.refusal.kind ||
           error_set(err, appending.refusal.kind, "%.900s; the other points were stored",
                     appending.refusal.message);
}
