#include "store/model/age.h"

#include "store/base/timestamp.h"
#include "store/model/kinds.h"

static int64_t latest_value(const struct kind *kind, const struct value *values)
{
    const int64_t heard = kind->last_heard_field ? values[kind->last_heard_field].integer : 0;
    return MAX(values[FIELD_END_TIME].integer, heard);
}

int64_t latest_credible_time(int64_t now)
{
    return now + DAY; /* more than a mistaken time zone */
}

static void consider(int64_t *latest, int64_t time, int64_t now)
{
    if (time <= latest_credible_time(now))
        *latest = MAX(*latest, time);
}

int64_t record_last_heard(const struct record *record, int64_t now)
{
    const struct history *history = &record->history;
    const field_id heard = record->kind->last_heard_field;
    const int64_t own[] = {
        record->sort_time, record->ended_by, record->values[FIELD_END_TIME].integer,
        heard ? record->values[heard].integer : 0, history->merged ? history->merged->time : 0};
    int64_t latest = 0;
    for (size_t i = 0; i < COUNT(own); i++)
        consider(&latest, own[i], now);
    /* Ray goes on listing what ended long ago, so a poll counts only by the change that it saw. */
    for (size_t i = 0; i < history->count; i++)
        if (history->reports[i].origin != ORIGIN_POLL)
            consider(&latest, history->reports[i].time, now);
    for (size_t i = 0; i < record->transition_count; i++)
        consider(&latest, record->transitions[i]->time, now);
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

static bool has_other_owner(const struct kind *kind, const struct value *values)
{
    return kind->other_owner && value_is_set(values[kind->other_owner_field]);
}

const struct kind *owner_kind(const struct kind *kind, const struct value *values)
{
    return has_other_owner(kind, values) ? kind->other_owner : kind->owner;
}

const char *owner_id(const struct kind *kind, const struct value *values, struct arena *arena)
{
    if (has_other_owner(kind, values))
        return values[kind->other_owner_field].text;
    if (!kind->owner)
        return NULL;
    if (kind->owner_field)
        return values[kind->owner_field].text;
    const char *id = values[FIELD_ID].text, *dot = strrchr(id, '.');
    return dot ? arena_copy(arena, id, (size_t)(dot - id)) : NULL;
}
