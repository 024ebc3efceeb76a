#include "store/model/phases.h"

#include <stdlib.h>

#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

static bool is_state(const struct report *report, const char *name)
{
    return text_equal(report->state->name, name);
}

static const struct report *first_in(const struct record *record, const char *status)
{
    for (size_t i = 0; i < record->transition_count; i++)
        if (is_state(record->transitions[i], status))
            return record->transitions[i];
    return NULL;
}

bool attempt_ran(const struct record *attempt)
{
    return !first_in(attempt, "PENDING") || first_in(attempt, "RUNNING") ||
           first_in(attempt, "FINISHED");
}

static field_id phase_of(const struct report *report)
{
    if (is_state(report, "RESTARTING") || is_state(report, "RESIZING"))
        return RUN_RESTARTING;
    if (is_state(report, "SCHEDULING"))
        return RUN_SCHEDULING;
    return is_state(report, "RUNNING") ? RUN_RUNNING : RUN_INITIALIZING;
}

static bool is_train_v2(const struct record *run)
{
    return run->values[RUN_RAY_TRAIN_VERSION].integer >= 2;
}

/* A poll sees some statuses, and not when they began. Train V2 always starts with INITIALIZING. */
static bool saw_transitions(const struct record *run)
{
    if (!run->transition_count || state_is_end(run->transitions[0]->state))
        return false;
    for (size_t i = 0; i < run->transition_count; i++)
        if (run->transitions[i]->origin == ORIGIN_POLL && !state_is_end(run->transitions[i]->state))
            return false;
    return !is_train_v2(run) || is_state(run->transitions[0], "INITIALIZING");
}

/* What holds at some time, or how that changes. */
struct situation {
    field_id status;          /* as a phase; in a shift, 0 leaves it */
    int begun, open, running; /* attempts */
};

struct shift {
    int64_t time;
    size_t order;
    struct situation by;
};

struct shifts {
    struct shift *items;
    size_t count;
    struct arena *arena;
};

static void add_shift(struct shifts *shifts, int64_t time, struct situation by)
{
    const struct shift shift = {time, shifts->count, by};
    ARENA_PUSH(shifts->arena, shifts->items, shifts->count) = shift;
}

static int by_time(const void *left, const void *right)
{
    const struct shift *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void add_statuses(struct shifts *shifts, const struct record *run)
{
    int64_t time = 0;
    for (size_t i = 0; i < run->transition_count; i++) {
        const struct report *report = run->transitions[i];
        time = MAX(time, report->time); /* within a second, they are in the order of their ranks */
        if (!state_is_end(report->state))
            add_shift(shifts, time, (struct situation){phase_of(report)});
    }
}

/* The attempt with the run's id only restates the run, however late it was first mentioned. Its
 * points may show when it began to run, where polls could not. */
static void add_attempt(struct shifts *shifts, const struct record *attempt,
                        const struct record *run, int64_t work_start)
{
    const bool restates = value_equal(attempt->values[FIELD_ID], run->values[FIELD_ID]);
    const bool runs = restates || work_start || attempt_ran(attempt);
    const int64_t start = restates ? run->sort_time : attempt->sort_time;
    const struct value ended =
        value_or(attempt->values[FIELD_END_TIME], value_int(attempt->ended_by));
    const int64_t end = attempt->phase == PHASE_OPEN ? TIME_MAX : MAX(start, ended.integer);
    const bool was_polled =
        attempt->transition_count && attempt->transitions[0]->origin == ORIGIN_POLL;
    const bool waited = !restates && (first_in(attempt, "PENDING") || (work_start && was_polled));
    const struct report *running = first_in(attempt, "RUNNING");
    int64_t placed = waited && running ? running->time : 0;
    if (waited && work_start && (!placed || work_start < placed))
        placed = work_start;

    add_shift(shifts, start, (struct situation){.begun = 1, .open = 1});
    add_shift(shifts, MIN(MAX(start, placed), end), (struct situation){.running = runs});
    if (attempt->phase != PHASE_OPEN)
        add_shift(shifts, end, (struct situation){.open = -1, .running = -runs});
}

static field_id phase_in(const struct situation *now)
{
    if (now->status != RUN_RUNNING || now->running)
        return now->status;
    if (now->open)
        return RUN_SCHEDULING;
    return now->begun ? RUN_RESTARTING : RUN_INITIALIZING;
}

/* The time before its first report is spent initializing. Each attempt runs in a period of its own.
 */
static struct periods split(const struct record *run, const struct shifts *shifts,
                            struct situation now, struct value *values)
{
    const int64_t until = values[RUN_COUNTED_UNTIL].integer;
    int64_t since = run->values[FIELD_START_TIME].integer, running_since = since;
    struct periods running = {0};
    for (field_id phase = RUN_INITIALIZING; phase <= RUN_RESTARTING; phase++)
        values[phase] = value_real(0);
    for (size_t i = 0; i < shifts->count; i++) {
        const struct shift *shift = &shifts->items[i];
        const int64_t time = MAX(since, MIN(shift->time, until));
        values[phase_in(&now)].real += seconds_between(since, time);
        const bool was_running = phase_in(&now) == RUN_RUNNING;
        since = time;
        now.status = shift->by.status ? shift->by.status : now.status;
        now.begun += shift->by.begun;
        now.open += shift->by.open;
        now.running += shift->by.running;
        if (was_running && phase_in(&now) == RUN_RUNNING && shift->by.running <= 0)
            continue;
        if (was_running && running_since < time)
            periods_add(&running, (struct period){running_since, time}, shifts->arena);
        running_since = time;
    }
    values[phase_in(&now)].real += seconds_between(since, until);
    if (run->phase == PHASE_OPEN)
        values[run_kind.fields[phase_in(&now)].rate] = value_real(1);
    const int64_t end = run->phase == PHASE_OPEN ? TIME_MAX : until;
    if (phase_in(&now) == RUN_RUNNING && running_since < end)
        periods_add(&running, (struct period){running_since, end}, shifts->arena);
    return running;
}

/* Its end; or, while it is open, its latest change, after which everything grows evenly. */
static int64_t count_until(const struct record *run, const struct record *attempts, size_t count,
                           const struct shifts *shifts)
{
    const struct report *last = record_last_transition(run);
    int64_t until = MAX(run->sort_time, last ? last->time : 0);
    if (run->phase != PHASE_OPEN)
        return value_or(run->values[FIELD_END_TIME], value_int(until)).integer;
    for (size_t i = 0; i < count; i++)
        until = MAX(until, attempts[i].sort_time);
    for (size_t i = 0; i < shifts->count; i++)
        until = MAX(until, shifts->items[i].time);
    return until;
}

struct periods phases_of_run(const struct record *run, const struct record *attempts, size_t count,
                             const int64_t *work_starts, struct value *values, struct arena *arena)
{
    const bool has_times = value_is_set(run->values[FIELD_START_TIME]) &&
                           (run->phase == PHASE_OPEN || value_is_set(run->values[FIELD_END_TIME]));
    const bool is_estimated = work_starts && !saw_transitions(run);
    /* Train V2 leaves RUNNING whenever its workers do. Other reporters may not. */
    const bool goes_by_attempts = count && (is_estimated || !is_train_v2(run));
    struct shifts shifts = {.arena = arena};
    if (is_estimated)
        add_shift(&shifts, run->sort_time, (struct situation){RUN_RUNNING});
    else
        add_statuses(&shifts, run);
    for (size_t i = 0; goes_by_attempts && i < count; i++)
        add_attempt(&shifts, &attempts[i], run, is_estimated ? work_starts[i] : 0);
    values[RUN_COUNTED_UNTIL] = value_int(count_until(run, attempts, count, &shifts));
    if (!shifts.count || !has_times || !(is_estimated || saw_transitions(run)))
        return (struct periods){0};
    qsort(shifts.items, shifts.count, sizeof *shifts.items, by_time);
    return split(run, &shifts, (struct situation){RUN_INITIALIZING, .running = !goes_by_attempts},
                 values);
}
