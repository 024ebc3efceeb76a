#include "api/export/items.h"

#include "store/model/kinds.h"

static bool has_events_of_its_own(const struct record *record)
{
    return record->kind != &job_kind || job_was_submitted(record);
}

static struct account present(const struct record *record, bool restates)
{
    const struct report *last = record_last_transition(record);
    const struct report *any =
        record->history.count ? record->history.reports : record->history.standing;
    struct report report = {record->kind, .values = record->values};
    report.time = last ? last->time : any ? any->time : record->sort_time;
    report.state = last ? last->state : NULL;
    if (last && last->origin == ORIGIN_SNAPSHOT) {
        report.origin = ORIGIN_SNAPSHOT;
        report.window = last->window;
    }
    if (record->phase == PHASE_CONCLUDED) {
        report.time = MAX(report.time, record->values[FIELD_END_TIME].integer);
        report.state = record->history.conclusion->state;
    }
    return (struct account){report, .record = record, .restates_reported_status = restates};
}

static void add_present_workers(struct account *attempt, const struct page *workers,
                                struct arena *arena)
{
    struct account *accounts = ARENA_NEW(arena, struct account, workers->count);
    for (size_t i = 0; i < workers->count; i++)
        accounts[i] = present(&workers->records[i], attempt->restates_reported_status);
    attempt->workers = accounts;
    attempt->worker_count = workers->count;
}

size_t accounts_of_present(const struct record *record, const struct page *workers,
                           struct account **accounts, struct arena *arena)
{
    *accounts = ARENA_NEW(arena, struct account, 1);
    **accounts = present(record, true);
    add_present_workers(*accounts, workers, arena);
    return has_events_of_its_own(record);
}

static const struct report *report_that_came_with(const struct record *worker,
                                                  const struct report *attempt)
{
    for (size_t i = 0; i < worker->history.count; i++) {
        const struct report *report = &worker->history.reports[i];
        if (report->time == attempt->time && report->event == attempt->event)
            return report;
    }
    return NULL;
}

static bool is_told_in_full(const struct record *worker, const struct report *last,
                            bool end_follows)
{
    const struct history *history = &worker->history;
    return last && last == &history->reports[history->count - 1] && !history->standing &&
           (worker->phase != PHASE_CONCLUDED || end_follows);
}

/* Workers have no events of their own, so whatever else is known goes with the attempt's last. */
static void add_reported_workers(struct account *attempt, const struct page *workers, bool is_last,
                                 bool end_follows, struct arena *arena)
{
    struct account *accounts = ARENA_NEW(arena, struct account, workers->count);
    attempt->workers = accounts;
    for (size_t i = 0; i < workers->count; i++) {
        const struct record *worker = &workers->records[i];
        const struct report *report = report_that_came_with(worker, &attempt->report);
        if (is_last && !is_told_in_full(worker, report, end_follows))
            accounts[attempt->worker_count++] = present(worker, true);
        else if (report)
            accounts[attempt->worker_count++] = (struct account){*report};
    }
}

/* Ray's events are whole snapshots, tasks apart, whereas a report may give only what changed. */
static struct account snapshot_after(struct record *replay, const struct report *report,
                                     struct arena *arena)
{
    struct account account = {*report};
    if (report->kind->ordered_by_rank || report->origin == ORIGIN_SNAPSHOT ||
        !record_apply(replay, report, arena))
        return account;
    const size_t size = report->kind->field_count * sizeof *replay->values;
    account.report.values = memcpy(arena_alloc(arena, size), replay->values, size);
    const struct report *last = record_last_transition(replay);
    account.report.state = last ? last->state : NULL;
    account.says_no_status = !report->state;
    return account;
}

/* A poll's figures are kept apart from its snapshots, and go with the last of them. */
static void add_figures(struct report *snapshot, const struct report *figures, struct arena *arena)
{
    const struct value *own = snapshot->values;
    snapshot->values = ARENA_NEW(arena, struct value, snapshot->kind->field_count);
    for (field_id i = 0; i < snapshot->kind->field_count; i++)
        snapshot->values[i] = value_or(own[i], figures->values[i]);
}

size_t accounts_of_history(const struct record *record, const struct page *workers,
                           struct account **accounts, struct arena *arena)
{
    const struct history *history = &record->history;
    if (record->kind->keeps != KEEP_HISTORY || !has_events_of_its_own(record))
        return accounts_of_present(record, workers, accounts, arena);

    const size_t count = history->count + (record->phase == PHASE_CONCLUDED);
    *accounts = ARENA_NEW(arena, struct account, count);
    struct record replay =
        record_new(record->kind, record_cluster(record), record_id(record), arena);
    if (history->standing)
        record_apply(&replay, history->standing, arena);
    for (size_t i = 0; i < history->count; i++) {
        const bool is_last = i + 1 == history->count;
        (*accounts)[i] = snapshot_after(&replay, &history->reports[i], arena);
        if (is_last && history->standing && history->reports[i].origin == ORIGIN_SNAPSHOT)
            add_figures(&(*accounts)[i].report, history->standing, arena);
        add_reported_workers(&(*accounts)[i], workers, is_last, count > history->count, arena);
    }
    if (count > history->count) {
        (*accounts)[history->count] = present(record, false);
        add_present_workers(&(*accounts)[history->count], workers, arena);
    }
    return count;
}
