#include "api/export/items.h"

#include "store/base/map.h"
#include "store/model/kinds.h"

enum { LARGEST_RESTATED = 16 << 10 };

static bool has_events_of_its_own(const struct record *record)
{
    return record->kind != &job_kind || job_was_submitted(record);
}

static struct export_item present(const struct record *record, bool restates)
{
    const struct report *last = record_last_transition(record);
    const struct report *any =
        record->history.count ? record->history.reports : record->history.merged;
    struct report report = {record->kind, .values = record->values};
    report.time = last ? last->time : any ? any->time : record->sort_time;
    report.state = last ? last->state : NULL;
    if (last && last->origin == ORIGIN_POLL) {
        report.origin = ORIGIN_POLL;
        report.window = last->window;
    }
    if (record->phase == PHASE_CONCLUDED) {
        report.time = MAX(report.time, record->values[FIELD_END_TIME].integer);
        report.state = record->history.conclusion->state;
    }
    return (struct export_item){report, .record = record, .restates_reported_status = restates};
}

static void add_present_workers(struct export_item *attempt, const struct page *workers,
                                struct arena *arena)
{
    struct export_item *items = ARENA_NEW(arena, struct export_item, workers->count);
    for (size_t i = 0; i < workers->count; i++)
        items[i] = present(&workers->records[i], attempt->restates_reported_status);
    attempt->workers = items;
    attempt->worker_count = workers->count;
}

size_t export_items_of_present(const struct record *record, const struct page *workers,
                               struct export_item **items, struct arena *arena)
{
    *items = ARENA_NEW(arena, struct export_item, 1);
    **items = present(record, true);
    add_present_workers(*items, workers, arena);
    return has_events_of_its_own(record);
}

static bool is_told_in_full(const struct record *worker, const struct report *last,
                            bool end_follows)
{
    const struct history *history = &worker->history;
    return last && last == &history->reports[history->count - 1] && !history->merged &&
           (worker->phase != PHASE_CONCLUDED || end_follows);
}

/* The export items of an attempt, by the time and the event of their reports. */
static struct map_entry *find_carrier(struct map *carriers, const struct report *report,
                                      struct arena *arena)
{
    const int64_t key[] = {report->time, report->event};
    return map_entry(carriers, arena, key, sizeof key);
}

static void add_worker(struct export_item *attempt, struct export_item worker, struct arena *arena)
{
    ARENA_PUSH(arena, attempt->workers, attempt->worker_count) = worker;
}

/* Workers have no events of their own. Each report goes in the attempt's event that it came with,
 * and whatever else is known goes in the last. */
static void add_reported_workers(struct export_item *items, size_t count,
                                 const struct page *workers, bool end_follows, struct arena *arena)
{
    struct map carriers = {0};
    struct export_item *last = &items[count - 1];
    for (size_t i = 0; i < count; i++)
        find_carrier(&carriers, &items[i].report, arena)->value = &items[i];
    for (const struct record *worker = workers->records; worker < workers->records + workers->count;
         worker++) {
        const struct report *with_last = NULL;
        const struct export_item *previous = NULL;
        for (size_t i = 0; i < worker->history.count; i++) {
            const struct report *report = &worker->history.reports[i];
            struct export_item *carrier = find_carrier(&carriers, report, arena)->value;
            if (carrier == last)
                with_last = report;
            else if (carrier && carrier != previous)
                add_worker(carrier, (struct export_item){*report}, arena);
            previous = carrier;
        }
        add_worker(last,
                   is_told_in_full(worker, with_last, end_follows)
                       ? (struct export_item){*with_last}
                       : present(worker, true),
                   arena);
    }
}

/* Ray's events give the whole state, tasks apart, whereas a report may give only what changed. */
static struct export_item state_after(struct record *replay, const struct report *report,
                                      bool is_last, struct arena *arena)
{
    struct export_item item = {*report};
    if (report->kind->ordered_by_rank || report->origin == ORIGIN_POLL ||
        !record_apply(replay, report, arena))
        return item;
    const size_t size = report->kind->field_count * sizeof *replay->values;
    item.report.values = memcpy(arena_alloc(arena, size), replay->values, size);
    const struct report *last = record_last_transition(replay);
    item.report.state = last ? last->state : NULL;
    item.says_no_status = !report->state;
    /* A value that grows with the ranks must not be restated for each rank that registers. */
    for (field_id i = COMMON_FIELD_COUNT;
         !is_last && last != report && i < report->kind->field_count; i++)
        if (item.report.values[i].size > LARGEST_RESTATED &&
            report->kind->fields[i].merge == MERGE_LATEST)
            item.report.values[i] = report->values[i];
    return item;
}

/* A poll's figures are kept apart from its other reports, and go with the last of them. */
static void add_figures(struct report *polled, const struct report *figures, struct arena *arena)
{
    const struct value *own = polled->values;
    polled->values = ARENA_NEW(arena, struct value, polled->kind->field_count);
    for (field_id i = 0; i < polled->kind->field_count; i++)
        polled->values[i] = value_or(own[i], figures->values[i]);
}

size_t export_items_of_history(const struct record *record, const struct page *workers,
                               struct export_item **items, struct arena *arena)
{
    const struct history *history = &record->history;
    if (record->kind->keeps != KEEP_HISTORY || !has_events_of_its_own(record))
        return export_items_of_present(record, workers, items, arena);

    const size_t count = history->count + (record->phase == PHASE_CONCLUDED);
    *items = ARENA_NEW(arena, struct export_item, count);
    struct record replay =
        record_new(record->kind, record_cluster(record), record_id(record), arena);
    if (history->merged)
        record_apply(&replay, history->merged, arena);
    for (size_t i = 0; i < history->count; i++) {
        const bool is_last = i + 1 == history->count;
        (*items)[i] = state_after(&replay, &history->reports[i], is_last, arena);
        if (is_last && history->merged && history->reports[i].origin == ORIGIN_POLL)
            add_figures(&(*items)[i].report, history->merged, arena);
    }
    if (history->count && workers->count)
        add_reported_workers(*items, history->count, workers, count > history->count, arena);
    if (count > history->count) {
        (*items)[history->count] = present(record, false);
        add_present_workers(&(*items)[history->count], workers, arena);
    }
    return count;
}
