#include "store/model/age.h"

#include "store/model/kinds.h"

static int64_t latest_value(const struct kind *kind, const struct value *values)
{
    const int64_t heard = kind->last_heard_field ? values[kind->last_heard_field].integer : 0;
    return MAX(values[FIELD_END_TIME].integer, heard);
}

int64_t record_last_heard(const struct record *record)
{
    const struct history *history = &record->history;
    int64_t latest = MAX(record->sort_time, latest_value(record->kind, record->values));
    latest = MAX(latest, record->ended_by);
    if (history->merged)
        latest = MAX(latest, history->merged->time);
    /* Ray goes on listing what ended long ago, so a poll counts only by the change that it saw. */
    for (size_t i = 0; i < history->count; i++)
        if (history->reports[i].origin != ORIGIN_POLL)
            latest = MAX(latest, history->reports[i].time);
    for (size_t i = 0; i < record->transition_count; i++)
        latest = MAX(latest, record->transitions[i]->time);
    return latest;
}

int64_t report_latest_time(const struct report *report)
{
    const struct kind *kind = report->kind;
    if (kind->is_bookkeeping || kind->lifetime == LIVES_APART || report->origin == ORIGIN_REMOVAL)
        return 0;
    /* Ray goes on listing what ended long ago, so the time of a poll says nothing of its age. */
    if (report->origin == ORIGIN_POLL)
        return state_is_end(report->state) ? report->values[FIELD_END_TIME].integer : 0;
    return MAX(report->time, latest_value(kind, report->values));
}

const char *owner_id(const struct kind *kind, const struct value *values, struct arena *arena)
{
    if (!kind->owner)
        return NULL;
    if (kind->owner_field)
        return values[kind->owner_field].text;
    const char *id = values[FIELD_ID].text, *dot = strrchr(id, '.');
    return dot ? arena_copy(arena, id, (size_t)(dot - id)) : NULL;
}
