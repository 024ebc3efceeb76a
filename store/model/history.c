#include "store/model/history.h"

static const struct report *keep(const struct report *report, struct arena *arena)
{
    return memcpy(ARENA_NEW(arena, struct report, 1), report, sizeof *report);
}

static bool replace(const struct report **slot, const struct report *report, struct arena *arena)
{
    if (report_equal(*slot, report))
        return false;
    *slot = keep(report, arena);
    return true;
}

static bool merge_into_one(struct history *history, const struct report *report,
                           struct arena *arena)
{
    const struct report *known = history->merged ? history->merged : report;
    struct report merged = report_like(report, arena);
    merged.origin = ORIGIN_MERGED;
    merged.time = MIN(known->time, report->time);
    merged.state = report->state && !state_is_end(known->state) ? report->state : known->state;
    for (field_id i = 0; i < report->kind->field_count; i++)
        merged.values[i] =
            field_merge(&report->kind->fields[i], known->values[i], report->values[i]);
    return replace(&history->merged, &merged, arena);
}

/* The position after every report that does not come later than this one. */
static size_t place_of(const struct history *history, const struct report *report)
{
    size_t low = 0, high = history->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (report_compare(&history->reports[middle], report) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool insert(struct history *history, const struct report *report, struct arena *arena)
{
    const size_t place = place_of(history, report);
    for (size_t i = place; i-- > 0 && report_compare(&history->reports[i], report) == 0;)
        if (report_equal(&history->reports[i], report))
            return false;

    ARENA_PUSH(arena, history->reports, history->count) = *report;
    struct report *slot = &history->reports[place];
    memmove(slot + 1, slot, (history->count - 1 - place) * sizeof *slot);
    *slot = *report;
    return true;
}

static bool keep_if_newest(struct history *history, const struct report *report,
                           struct arena *arena)
{
    if (!history->count)
        return insert(history, report, arena);
    struct report *known = &history->reports[0];
    const int64_t known_version = known->values[report->kind->version_field].integer;
    const int64_t version = report->values[report->kind->version_field].integer;
    if (version < known_version || report_equal(known, report) ||
        (version == known_version && report_compare(report, known) < 0))
        return false;
    *known = *report;
    return true;
}

bool history_add(struct history *history, const struct report *report, struct arena *arena)
{
    if (report->origin == ORIGIN_ANALYSIS)
        return replace(&history->analysis, report, arena);
    if (report->origin == ORIGIN_CONCLUSION)
        return replace(&history->conclusion, report, arena);
    if (report->origin == ORIGIN_MERGED || report->kind->keeps == KEEP_MERGED)
        return merge_into_one(history, report, arena);
    if (report->kind->keeps == KEEP_NEWEST)
        return keep_if_newest(history, report, arena);
    return insert(history, report, arena);
}

int64_t history_next_time(const struct history *history, int64_t time)
{
    if (!history->count)
        return time;
    return MAX(time, report_ordering_time(&history->reports[history->count - 1]) + 1);
}

void history_drop(struct history *history, enum origin origin)
{
    if (origin == ORIGIN_MERGED)
        history->merged = NULL;
    if (origin == ORIGIN_CONCLUSION)
        history->conclusion = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < history->count; i++)
        if (history->reports[i].origin != origin)
            history->reports[kept++] = history->reports[i];
    history->count = kept;
}

bool history_has(const struct history *history, enum origin origin)
{
    for (size_t i = 0; i < history->count; i++)
        if (history->reports[i].origin == origin)
            return true;
    return false;
}

bool history_is_empty(const struct history *history)
{
    return !history->count && !history->merged && !history->conclusion;
}
