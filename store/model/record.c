#include "store/model/record.h"

#include "store/base/timestamp.h"

struct record record_new(const struct kind *kind, const char *cluster, const char *id,
                         struct arena *arena)
{
    return (struct record){.kind = kind, .values = report_new(kind, cluster, id, 0, arena).values};
}

enum effect {
    AMENDS,     /* leaves the status alone */
    MOVES,      /* a transition */
    ECHOES_END, /* the same end again: it may add to it, but not change it */
    FILLS,      /* only supplies what is missing */
    OVERRULED,  /* another end: the first one stands */
};

const struct report *record_last_transition(const struct record *record)
{
    return record->transition_count ? record->transitions[record->transition_count - 1] : NULL;
}

const struct state *record_reported_state(const struct record *record)
{
    const struct report *last = record ? record_last_transition(record) : NULL;
    return last ? last->state : NULL;
}

static bool started_after(const struct report *report, const struct report *end)
{
    const struct value ended = value_or(end->values[FIELD_END_TIME], value_int(end->time));
    return report->values[FIELD_START_TIME].integer > latest_instant(ended.integer);
}

/* Ray's lists can go on showing what has ended, and polls a moment apart can be out of order. So a
 * poll reopens only what has started afresh or, if a start cannot tell, what a poll had closed. */
static bool poll_may_reopen(const struct report *polled, const struct report *end)
{
    return started_after(polled, end) ||
           (polled->kind->timed_by_reports && end->origin == ORIGIN_POLL &&
            polled->window != UNKNOWN_WINDOW);
}

/* A submission id can be used again, and that job be over too, between two polls. */
static bool shows_a_later_life(const struct report *polled, const struct report *last)
{
    return polled->origin == ORIGIN_POLL && polled->state && last && state_is_end(last->state) &&
           !polled->kind->ordered_by_rank && !polled->kind->timed_by_reports &&
           started_after(polled, last);
}

/* Events say when, and exactly. A poll counts only where they have nothing to say. */
static enum effect effect_of_poll(const struct record *record, const struct report *polled)
{
    const struct report *last = record_last_transition(record), *event = record->last_event;
    if (event && report_compare(polled, event) <= 0)
        return FILLS;
    if (shows_a_later_life(polled, last))
        return MOVES;
    if (!polled->state || (last && polled->state == last->state))
        return event ? FILLS : AMENDS;
    if (!last)
        return MOVES;
    if (state_is_end(last->state) && !record->kind->ordered_by_rank)
        return !state_is_end(polled->state) && poll_may_reopen(polled, last) ? MOVES : FILLS;
    return polled->state->rank >= last->state->rank ? MOVES : FILLS;
}

static enum effect effect_of(const struct record *record, const struct report *report)
{
    const struct state *state = record_reported_state(record);
    if (report->origin == ORIGIN_POLL)
        return effect_of_poll(record, report);
    if (!report->state)
        return AMENDS;
    if (report->state == state)
        return state_is_end(state) ? ECHOES_END : AMENDS;
    if (state_is_end(state) && state_is_end(report->state) && !report->kind->ordered_by_rank)
        return OVERRULED;
    return MOVES;
}

static enum effect trace_report(struct record *record, const struct report *report,
                                struct arena *arena)
{
    const enum effect effect = effect_of(record, report);
    if (effect == MOVES)
        ARENA_PUSH(arena, record->transitions, record->transition_count) = report;
    return effect;
}

static void start_trace(struct record *record)
{
    record->transitions = NULL;
    record->transition_count = 0;
    record->last_event = NULL;
    for (size_t i = 0; i < record->history.count; i++)
        if (record->history.reports[i].origin == ORIGIN_EVENT && record->history.reports[i].state)
            record->last_event = &record->history.reports[i];
}

/* An end is stamped when it is written, which may be seconds after the time that it states. */
static int64_t ended_by(const struct record *record)
{
    const struct report *last = record_last_transition(record);
    if (record->phase == PHASE_CONCLUDED && record->history.conclusion)
        return record->history.conclusion->time;
    if (record->phase == PHASE_ENDED && last)
        return MAX(latest_instant(last->time), record->values[FIELD_END_TIME].integer);
    return 0;
}

void record_trace(struct record *record, struct arena *arena)
{
    start_trace(record);
    if (record->history.merged)
        trace_report(record, record->history.merged, arena);
    for (size_t i = 0; i < record->history.count; i++)
        trace_report(record, &record->history.reports[i], arena);
    record->ended_by = ended_by(record);
}

static void leave_status(struct record *record)
{
    for (field_id i = 0; i < record->kind->field_count; i++)
        if (record->kind->fields[i].merge == MERGE_WITH_STATUS)
            record->values[i] = value_null();
}

/* An ended record that starts again at another time is a new thing under an old id. */
static bool starts_a_new_life(const struct record *record, const struct report *report)
{
    const struct value known = record->values[FIELD_START_TIME];
    const struct value reported = report->values[FIELD_START_TIME];
    return !state_is_end(report->state) && value_is_set(known) && value_is_set(reported) &&
           reported.integer > known.integer && !record->kind->timed_by_reports;
}

static void forget_earlier_life(struct record *record)
{
    const struct report *merged = record->history.merged;
    for (field_id i = FIELD_STATUS; i < record->kind->field_count; i++)
        record->values[i] = merged ? merged->values[i] : value_null();
}

static struct value value_after(const struct record *record, struct value known,
                                const struct report *report, field_id i, enum effect effect)
{
    const struct field *field = &record->kind->fields[i];
    const bool describes_status = field->merge == MERGE_WITH_STATUS;
    if (effect == FILLS && describes_status && report->state != record_reported_state(record))
        return known;
    /* Ray's lists round their times. */
    const bool is_rounded =
        i == FIELD_START_TIME && report->origin == ORIGIN_POLL && record->last_event;
    if ((effect == ECHOES_END && describes_status) || is_rounded ||
        (effect == FILLS && field->merge != MERGE_REPLACE && field->merge != MERGE_GREATEST))
        return value_or(known, report->values[i]);
    return field_merge(field, known, report->values[i]);
}

bool record_apply(struct record *record, const struct report *report, struct arena *arena)
{
    const bool had_ended = state_is_end(record_reported_state(record));
    const bool is_later_life = shows_a_later_life(report, record_last_transition(record));
    const enum effect effect = trace_report(record, report, arena);
    if (effect == OVERRULED)
        return false;
    if (effect == MOVES && had_ended && (is_later_life || starts_a_new_life(record, report)))
        forget_earlier_life(record);
    if (effect == MOVES)
        leave_status(record);

    for (field_id i = FIELD_START_TIME; i < record->kind->field_count; i++)
        if (value_is_set(report->values[i]))
            record->values[i] = value_after(record, record->values[i], report, i, effect);
    record->sort_time = MIN(record->sort_time, report->time);
    return true;
}

bool record_would_change(const struct record *record, const struct report *report)
{
    const enum effect effect = effect_of(record, report);
    if (effect == MOVES || effect == OVERRULED)
        return effect == MOVES;
    /* An inferred end hides what was reported with the status. */
    const struct report *hidden =
        record->phase == PHASE_CONCLUDED ? record_last_transition(record) : NULL;
    for (field_id i = FIELD_START_TIME; i < record->kind->field_count; i++) {
        const bool is_hidden = hidden && record->kind->fields[i].merge == MERGE_WITH_STATUS;
        const struct value known = is_hidden ? hidden->values[i] : record->values[i];
        if (!value_equal(known, value_after(record, known, report, i, effect)))
            return true;
    }
    return false;
}

/* What a first poll finds may have been so for any length of time. */
static bool is_timed(const struct report *report)
{
    return report->origin != ORIGIN_POLL || report->window != UNKNOWN_WINDOW;
}

static int64_t earliest_instant(const struct report *report)
{
    return report->origin == ORIGIN_POLL ? report->time - report->window * SECOND : report->time;
}

static void settle_status_and_times(struct record *record)
{
    struct value *values = record->values;
    const struct report *last = record_last_transition(record);
    values[FIELD_STATUS] = value_text(last ? last->state->name : NULL);
    record->phase = last && state_is_end(last->state) ? PHASE_ENDED : PHASE_OPEN;

    if (last && record->kind->timed_by_reports) {
        const struct report *first = record->transitions[0];
        const struct field *start = &record->kind->fields[FIELD_START_TIME];
        if (!state_is_end(first->state) && is_timed(first))
            values[FIELD_START_TIME] =
                field_merge(start, value_int(first->time), values[FIELD_START_TIME]);
        if (record->phase == PHASE_ENDED && is_timed(last))
            values[FIELD_END_TIME] = value_or(values[FIELD_END_TIME], value_int(last->time));
    }
    record->sort_time = value_or(values[FIELD_START_TIME], value_int(record->sort_time)).integer;
}

int64_t record_last_move(const struct record *record, int64_t until)
{
    const field_id heard = record->kind->last_heard_field;
    int64_t last =
        heard && record->values[heard].integer <= until ? record->values[heard].integer : 0;
    /* A merged record knows when we first heard of it, but not when it got its status. */
    for (size_t i = 0; i < record->transition_count; i++) {
        const int64_t time = earliest_instant(record->transitions[i]);
        if (record->transitions[i]->origin != ORIGIN_MERGED && time <= until)
            last = MAX(last, time);
    }
    return last;
}

bool record_moved_since(const struct record *record, int64_t time)
{
    return record_last_move(record, INT64_MAX) > time;
}

static void apply_conclusion(struct record *record, const struct report *conclusion)
{
    struct value *values = record->values;
    leave_status(record);
    for (field_id i = FIELD_END_TIME; i < record->kind->field_count; i++)
        values[i] = value_or(values[i], conclusion->values[i]);
    values[FIELD_REPORTED_STATUS] = values[FIELD_STATUS];
    values[FIELD_STATUS] = value_text(conclusion->state->name);
    record->phase = PHASE_CONCLUDED;
}

void record_fold(struct record *record, struct arena *arena)
{
    const struct history *history = &record->history;
    record->values =
        record_new(record->kind, record_cluster(record), record_id(record), arena).values;
    record->sort_time = TIME_MAX;
    start_trace(record);

    if (history->merged)
        record_apply(record, history->merged, arena);
    for (size_t i = 0; i < history->count; i++)
        record_apply(record, &history->reports[i], arena);
    if (history->conclusion && record->sort_time == TIME_MAX)
        record->sort_time = history->conclusion->time; /* an import told of nothing else */
    settle_status_and_times(record);

    if (record->phase == PHASE_OPEN && history->conclusion &&
        !record_moved_since(record, history->conclusion->time))
        apply_conclusion(record, history->conclusion);
    record->ended_by = ended_by(record);
    for (field_id i = COMMON_FIELD_COUNT; history->analysis && i < record->kind->field_count; i++)
        record->values[i] = value_or(history->analysis->values[i], record->values[i]);
    if (record->kind->derive)
        record->kind->derive(record, arena);
}

struct value record_duration(const struct record *record, int64_t now)
{
    const struct value start = record->values[FIELD_START_TIME];
    const struct value end =
        record->phase == PHASE_OPEN ? value_int(now) : record->values[FIELD_END_TIME];
    if (!value_is_set(start) || !value_is_set(end) || record->kind->has_chunks)
        return value_null();
    return value_real((double)MAX(end.integer - start.integer, 0) / (double)SECOND);
}

/* Events are stamped in whole seconds, but their records know when exactly they start and end.
 * A poll may see an end first, and learn its time only later. */
static int64_t best_time(const struct record *record, const struct report *report, bool is_last)
{
    const struct value start = record->values[FIELD_START_TIME];
    const struct value end = is_last ? record->values[FIELD_END_TIME] : value_null();
    if (state_is_end(report->state))
        return value_or(value_or(report->values[FIELD_END_TIME], end), value_int(report->time))
            .integer;
    const bool starts_in_that_second =
        start.integer > report->time && start.integer <= latest_instant(report->time);
    return starts_in_that_second ? start.integer : report->time;
}

size_t record_timeline(const struct record *record, struct moment **moments, struct arena *arena)
{
    const size_t count = record->transition_count + (record->phase == PHASE_CONCLUDED);
    *moments = ARENA_NEW(arena, struct moment, count);
    int64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        const struct report *report =
            i < record->transition_count ? record->transitions[i] : record->history.conclusion;
        const int64_t time = best_time(record, report, i + 1 == count);
        /* Ranked states carry exact times from several machines, which are shown as they are. */
        previous = record->kind->ordered_by_rank ? time : MAX(previous, time);
        (*moments)[i] = (struct moment){report, previous};
    }
    return count;
}

static const struct state *only_open_state(const struct kind *kind)
{
    return state_is_end(&kind->states[1]) ? kind->states : NULL;
}

bool record_was_open(const struct record *record, int64_t time, const struct state **state,
                     struct arena *arena)
{
    const struct value end = record->values[FIELD_END_TIME];
    struct moment *moments;
    const size_t count = record_timeline(record, &moments, arena);
    size_t passed = 0;
    while (passed < count && moments[passed].time <= time)
        passed++;
    *state = passed ? moments[passed - 1].report->state : only_open_state(record->kind);
    if (record->sort_time > time || state_is_end(*state))
        return false;
    if (record->phase != PHASE_OPEN && value_is_set(end))
        return end.integer > time;
    /* An end that was the first we heard of it, and has no time, may have been long before. */
    return !count || !state_is_end(moments->report->state) || passed;
}
