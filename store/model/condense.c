#include "store/model/condense.h"

/* The newest stay as they are, since they are the ones that a feed repeats or reorders. */
enum { KEPT_AS_THEY_ARE = 16, LEAST_SAVING = 24 };

static bool is_later(const struct report *report, const struct report *other)
{
    return report_ordering_time(report) > report_ordering_time(other);
}

static struct report merge(const struct report *earlier, struct report later, struct arena *arena)
{
    const struct kind *kind = later.kind;
    struct value *values = ARENA_NEW(arena, struct value, kind->field_count);
    for (field_id i = 0; i < kind->field_count; i++)
        values[i] = field_merge(&kind->fields[i], earlier->values[i], later.values[i]);
    later.values = values;
    return later;
}

/* An event amends a record if it has no status, or the open one of the event before. The fold only
 * merges such events field by field, so neighbours can be merged beforehand. The first report and
 * the last event with a status keep their times, which the fold looks at. */
static size_t merge_amendments(const struct report *reports, size_t count, struct report *merged,
                               struct arena *arena)
{
    const struct state *open_state = NULL;
    size_t size = 0, first_amendment = 0;
    for (size_t i = 0; i < count; i++) {
        struct report report = reports[i];
        const bool is_event = report.origin == ORIGIN_EVENT;
        const bool amends = i && is_event && (!report.state || report.state == open_state);
        while (amends && size > first_amendment && (report.state || !merged[size - 1].state))
            report = merge(&merged[--size], report, arena);
        merged[size++] = report;
        if (!amends)
            first_amendment = size;
        if (is_event && report.state)
            open_state = state_is_end(report.state) ? NULL : report.state;
    }
    return size;
}

/* Not between reports that share a time, since more of those are likely to come. */
static size_t find_cut(const struct history *history)
{
    size_t cut = history->count - KEPT_AS_THEY_ARE;
    while (cut > history->condensed_count &&
           !is_later(&history->reports[cut], &history->reports[cut - 1]))
        cut--;
    return cut;
}

/* The old array is left as it is, since others may point into it. */
static void replace_start(struct record *record, size_t cut, struct reports start,
                          struct arena *arena)
{
    struct history *history = &record->history;
    const struct reports old = {history->reports, history->count};
    history->reports = NULL;
    history->count = 0;
    for (size_t i = 0; i < start.count; i++)
        ARENA_PUSH(arena, history->reports, history->count) = start.items[i];
    for (size_t i = cut; i < old.count; i++)
        ARENA_PUSH(arena, history->reports, history->count) = old.items[i];
    record_trace(record, arena);
}

struct reports record_condense(struct record *record, struct arena *arena)
{
    struct history *history = &record->history;
    const size_t first = history->condensed_count;
    if (record->kind->ordered_by_rank || history->count < first + LEAST_SAVING + KEPT_AS_THEY_ARE)
        return (struct reports){0};
    const size_t cut = find_cut(history);
    struct reports condensed = {ARENA_NEW(arena, struct report, cut)};
    condensed.count = merge_amendments(history->reports, cut, condensed.items, arena);
    if (cut == first || condensed.count + LEAST_SAVING > cut)
        return (struct reports){0};

    const struct reports set_aside = {history->reports + first, cut - first};
    replace_start(record, cut, condensed, arena);
    history->condensed_count = condensed.count;
    return set_aside;
}

bool history_needs_earlier(const struct history *history, const struct report *report)
{
    const bool takes_a_place = report->origin == ORIGIN_EVENT || report->origin == ORIGIN_POLL;
    return takes_a_place && history->condensed_count &&
           !is_later(report, &history->reports[history->condensed_count - 1]);
}

void record_restore(struct record *record, struct reports earlier, struct arena *arena)
{
    replace_start(record, record->history.condensed_count, earlier, arena);
    record->history.condensed_count = 0;
}

/* The first report dates the record, and the last of the condensed ones dates those. */
static size_t find_idle_polls(const struct record *record, bool *is_idle, struct arena *arena)
{
    const struct history *history = &record->history;
    struct record replay =
        record_new(record->kind, record_cluster(record), record_id(record), arena);
    replay.last_event = record->last_event;
    if (history->merged)
        record_apply(&replay, history->merged, arena);
    size_t count = 0;
    for (size_t i = 0; i < history->count; i++) {
        const struct report *report = &history->reports[i];
        is_idle[i] = report->origin == ORIGIN_POLL && i && i + 1 != history->condensed_count &&
                     !record_would_change(&replay, report);
        count += is_idle[i];
        record_apply(&replay, report, arena);
    }
    return count;
}

void record_forget_idle_polls(struct record *record, size_t kept, struct arena *arena)
{
    struct history *history = &record->history;
    if (record->kind->ordered_by_rank || history->count <= kept + 1 ||
        !history_has(history, ORIGIN_POLL))
        return;
    bool *is_idle = ARENA_NEW(arena, bool, history->count);
    size_t idle = find_idle_polls(record, is_idle, arena);
    const size_t condensed_count = history->condensed_count;
    struct reports rest = {ARENA_NEW(arena, struct report, history->count)};
    for (size_t i = 0; i < history->count; i++) {
        if (!is_idle[i] || idle-- <= kept)
            rest.items[rest.count++] = history->reports[i];
        if (i + 1 == condensed_count)
            history->condensed_count = rest.count;
    }
    replace_start(record, history->count, rest, arena);
}
