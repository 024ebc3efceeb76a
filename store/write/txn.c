#include "store/model/age.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/query/query.h"
#include "store/write/operator_ids.h"
#include "store/write/ownership.h"
#include "store/write/sweeps.h"
#include "store/write/txn_private.h"

/* These bound a transaction's memory, and how long inference can hold up the writes behind it. */
enum { MAX_WORKSET_BYTES = 16 << 20, MAX_RECHECKS_PER_COMMIT = 2000 };

enum { RECHECKS_PER_STEP = 1000 };

struct span {
    int64_t first, last;
};

int64_t txn_now(const struct txn *txn)
{
    return txn->times.now;
}

void txn_continue_later(struct txn *txn)
{
    txn->has_more = true;
}

bool txn_expect_bulk(struct txn *txn, struct error *err)
{
    return db_expect_bulk(txn->set.db, err);
}

bool txn_is_retry(const struct txn *txn)
{
    return txn->is_retry;
}

void txn_act_for(struct txn *txn, const char *team)
{
    db_set_team(txn->set.db, team);
    txn->admitted = (struct map){0};
    arena_reset(&txn->of_write);
}

static bool add_to_history(struct txn *txn, const struct report *report, struct error *err)
{
    const struct value cluster = report->values[FIELD_CLUSTER];
    struct entry *entry;
    if (!workset_get(&txn->set, report->kind, value_is_set(cluster) ? cluster.text : NULL,
                     report->values[FIELD_ID].text, &entry, err))
        return false;
    /* Every write tells of its cluster in passing, and must not fail for that. */
    if (report->kind == &cluster_kind && entry->record.damaged_part)
        return true;
    bool is_new;
    if (!workset_add(&txn->set, entry, report, &is_new, err))
        return false;
    entry->needs_drivers |= is_new && report->kind == &job_kind;
    txn->added_unparsed |= is_new && report->kind == &unparsed_kind;
    return true;
}

static void note_activity(struct txn *txn, const struct report *report)
{
    const struct value cluster = report->values[FIELD_CLUSTER];
    struct map_entry *entry =
        map_entry(&txn->activity, &txn->set.arena, cluster.text, cluster.size);
    if (!entry->value)
        entry->value = ARENA_NEW(&txn->set.arena, struct span, 1);
    struct span *span = entry->value;
    span->first = span->first ? MIN(span->first, report->time) : report->time;
    if (report->time <= latest_credible_time(txn->times.now))
        span->last = MAX(span->last, report->time);
}

static bool remove_all(struct txn *txn, const struct report *removal, struct error *err)
{
    SCOPED(arena) arena = {0};
    const struct query query = {removal->kind, removal->values[FIELD_CLUSTER].text,
                                .with_damaged = true};
    struct page page;
    if (!txn_flush(txn, err) || !select_page(txn->set.db, &query, &page, &arena, err))
        return false;
    struct report one = report_like(removal, &arena);
    one.origin = ORIGIN_REMOVAL;
    for (size_t i = 0; i < page.count; i++) {
        one.values[FIELD_ID] = page.records[i].values[FIELD_ID];
        if (!add_to_history(txn, &one, err))
            return false;
    }
    return true;
}

static bool report_on_cluster(struct txn *txn, const struct report *report, struct error *err)
{
    const struct report credible = cluster_credible_report(report, txn->times.now, &txn->set.arena);
    return add_to_history(txn, &credible, err);
}

bool txn_report(struct txn *txn, const struct report *report, struct error *err)
{
    if (!ownership_admit(txn, report, err))
        return false;
    if (report->origin == ORIGIN_REMOVAL && !report->values[FIELD_ID].size)
        return remove_all(txn, report, err);
    if (report->kind == &cluster_kind)
        return report_on_cluster(txn, report, err);
    if (report_shows_activity(report))
        note_activity(txn, report);
    return add_to_history(txn, report, err);
}

static bool report_activity(struct txn *txn, struct error *err)
{
    for (struct map_entry *entry = txn->activity.first; entry; entry = entry->next) {
        const struct span *span = entry->value;
        const struct report report = cluster_activity(
            entry->key, span->first, MAX(span->first, span->last), &txn->set.arena);
        if (!report_on_cluster(txn, &report, err))
            return false;
    }
    txn->activity = (struct map){0};
    return true;
}

static bool adopt_drivers(struct workset *set, struct entry *job, struct error *err)
{
    struct query query = query_children(&job->record, &driver_kind, DRIVER_JOB, &set->arena);
    query.with_history = query.with_damaged = true;
    struct page drivers;
    if (!select_page(set->db, &query, &drivers, &set->arena, err))
        return false;
    size_t whole = 0;
    for (size_t i = 0; i < drivers.count; i++)
        if (!drivers.records[i].damaged_part)
            drivers.records[whole++] = drivers.records[i];
    job_adopt_drivers(&job->record, drivers.records, whole, &set->arena);
    job->needs_drivers = false;
    job->unfolded = true;
    return true;
}

static bool tell_its_job(struct workset *set, const struct record *driver, struct error *err)
{
    const char *id = record_text(driver, DRIVER_JOB);
    struct entry *job;
    if (!id)
        return true;
    if (!workset_get(set, &job_kind, record_cluster(driver), id, &job, err))
        return false;
    job->needs_drivers = true;
    workset_touch(set, job);
    return true;
}

/* A poller that starts removes every object and lists them afresh, most of them as they were. */
static bool is_listed_as_before(struct workset *set, struct entry *entry)
{
    if (!entry->record.kind->mirrors_a_list || !entry->key.serial)
        return false;
    const struct record *object = workset_record(set, entry);
    return object && values_equal(object->values, entry->stored.values, object->kind->field_count);
}

static bool save(struct txn *txn, struct entry *entry, struct error *err)
{
    struct workset *set = &txn->set;
    const struct record before = entry->stored;
    if (is_listed_as_before(set, entry))
        return true;
    if ((entry->needs_drivers && !adopt_drivers(set, entry, err)) ||
        (entry->record.kind == &operator_kind && !operator_ids_unite(set, entry, err)) ||
        (entry->record.kind == &cluster_kind && !ownership_note_cluster(set, entry, err)) ||
        !changes_note(set, entry, txn->times.now, &txn->changed, err) ||
        !workset_save(set, entry, err) ||
        !analysis_note_change(&txn->analysis, set, entry, &before, err))
        return false;
    link_scope_note_change(&txn->links, entry, &before);
    /* A driver changes jobs when a later report names its submission. */
    if (entry->record.kind == &driver_kind &&
        (!tell_its_job(set, &before, err) || !tell_its_job(set, &entry->record, err)))
        return false;
    return rechecks_note_change(set, &txn->times, entry, &before, err);
}

static bool tie_logs(struct txn *txn, struct error *err)
{
    bool changed = false;
    if (!link_scope_find_logs(&txn->links, &txn->set, err))
        return false;
    for (const struct map_entry *next = txn->links.logs.first; next;) {
        if (!log_links_step(&txn->set, &next, &changed, err))
            return false;
        if (txn->set.arena.size > MAX_WORKSET_BYTES)
            workset_clear(&txn->set);
    }
    if (changed)
        change_mask_add_kind(&txn->changed, &log_kind);
    link_scope_release(&txn->links);
    return true;
}

static bool save_all(struct txn *txn, struct error *err)
{
    if (!report_activity(txn, err))
        return false;
    for (struct entry *entry; (entry = workset_take_unsaved(&txn->set));)
        if (!save(txn, entry, err))
            return false;
    if (!analysis_run(&txn->analysis, &txn->set, &txn->times, &txn->changed, err) ||
        !tie_logs(txn, err))
        return false;
    if (txn->set.arena.size > MAX_WORKSET_BYTES)
        workset_clear(&txn->set);
    return new_evidence_queue(&txn->set.evidence, txn->set.db, txn->times.now, err) &&
           counters_write(&txn->set.counters, txn->set.db, err);
}

/* What is in hand may be of any write in the transaction, and so of any team. */
static bool for_every_team(bool (*work)(struct txn *, struct error *), struct txn *txn,
                           struct error *err)
{
    const char *team = db_set_team(txn->set.db, NULL);
    const bool ok = work(txn, err);
    db_set_team(txn->set.db, team);
    return ok;
}

bool txn_flush(struct txn *txn, struct error *err)
{
    return for_every_team(save_all, txn, err);
}

bool txn_bound_memory(struct txn *txn, struct error *err)
{
    return txn->set.arena.size <= MAX_WORKSET_BYTES || txn_flush(txn, err);
}

bool txn_note_cluster_exists(struct txn *txn, const struct report *report, struct error *err)
{
    struct report cluster =
        cluster_activity(report->values[FIELD_CLUSTER].text, report->time, 0, &txn->set.arena);
    cluster.values[FIELD_START_TIME] = cluster.values[CLUSTER_LAST_EVENT_TIME] = value_null();
    return report_on_cluster(txn, &cluster, err);
}

bool txn_remove(struct txn *txn, const struct record *record, struct error *err)
{
    struct entry *entry;
    if (!workset_get(&txn->set, record->kind, record_cluster(record), record_id(record), &entry,
                     err))
        return false;
    if (record->phase == PHASE_OPEN)
        change_mask_add_record(&txn->changed, record); /* someone may be waiting for its end */
    workset_erase(entry);
    return workset_save(&txn->set, entry, err);
}

static bool hold_rechecks(struct txn *txn, struct error *err)
{
    for (size_t held = 1; held && txn->rechecks_left; txn->rechecks_left -= held) {
        const size_t limit = MIN(txn->rechecks_left, RECHECKS_PER_STEP);
        if (!txn_flush(txn, err) ||
            !rechecks_hold(&txn->set, &txn->times, &txn->analysis, limit, &held, err))
            return false;
    }
    return txn_flush(txn, err);
}

static bool settle(struct txn *txn, struct error *err)
{
    return for_every_team(hold_rechecks, txn, err);
}

static bool trim_logs(struct txn *txn, struct error *err)
{
    struct db *db = txn->set.db;
    return rows_trim_moves(db, err) && (!txn->changed.kinds || changes_trim(db, err)) &&
           (!txn->added_unparsed || rows_trim_unparsed(db, err));
}

bool txn_let_go(struct txn *txn, struct error *err)
{
    if (!settle(txn, err) || !trim_logs(txn, err))
        return false;
    workset_clear(&txn->set);
    return true;
}

bool txn_reader(struct txn *txn, struct db **db, struct error *err)
{
    *db = txn->set.db;
    return (!txn->set.first_unsaved && !txn->activity.count) || settle(txn, err);
}

bool txn_stop_waiting(struct txn *txn, const char *cluster, struct error *err)
{
    txn->times.grace = 0;
    return txn_flush(txn, err) && rechecks_make_due(txn->set.db, cluster, err);
}

bool txn_begin(struct txn *txn, struct db *db, struct recheck_times times, struct error *err)
{
    *txn = (struct txn){.set.db = db, .times = times, .rechecks_left = MAX_RECHECKS_PER_COMMIT};
    return db_begin(db, err);
}

bool txn_commit(struct txn *txn, int64_t *next_recheck, struct error *err)
{
    struct db *db = txn->set.db;
    /* A sweep goes on only once the queue has run dry. A short queue is of rows that lie together.
     */
    return settle(txn, err) && (!txn->rechecks_left || sweeps_go_on(db, txn->times.now, err)) &&
           trim_logs(txn, err) && rechecks_next_due(db, next_recheck, err) && db_commit(db, err);
}

void txn_release(struct txn *txn)
{
    if (txn->set.db)
        db_rollback(txn->set.db);
    workset_release(&txn->set);
    arena_release(&txn->of_write);
    link_scope_release(&txn->links);
    known_watermarks_release(&txn->watermarks);
}
