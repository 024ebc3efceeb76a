#include "store/model/goodput.h"

#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/amounts.h"
#include "store/model/failure.h"
#include "store/model/kinds.h"

static double seconds(int64_t from, int64_t to)
{
    return (double)MAX(to - from, 0) / (double)SECOND;
}

static bool is_state(const struct report *report, const char *name)
{
    return text_equal(report->state->name, name);
}

static field_id phase_of(const struct report *report)
{
    if (is_state(report, "RESTARTING") || is_state(report, "RESIZING"))
        return RUN_RESTARTING;
    if (is_state(report, "SCHEDULING"))
        return RUN_SCHEDULING;
    return is_state(report, "RUNNING") ? RUN_RUNNING : RUN_INITIALIZING;
}

/* A poll sees some statuses, and not when they began. Train V2 always starts with INITIALIZING. */
static bool saw_transitions(const struct record *run)
{
    const struct value *values = run->values;
    if (!run->transition_count || state_is_end(run->transitions[0]->state) ||
        !value_is_set(values[FIELD_START_TIME]) ||
        (run->phase != PHASE_OPEN && !value_is_set(values[FIELD_END_TIME])))
        return false;
    for (size_t i = 0; i < run->transition_count; i++)
        if (run->transitions[i]->origin == ORIGIN_POLL && !state_is_end(run->transitions[i]->state))
            return false;
    return values[RUN_RAY_TRAIN_VERSION].integer < 2 ||
           is_state(run->transitions[0], "INITIALIZING");
}

/* The time before its first report is spent initializing. */
static void split_into_phases(const struct record *run, int64_t until, struct value *values)
{
    for (field_id phase = RUN_INITIALIZING; phase <= RUN_RESTARTING; phase++)
        values[phase] = value_real(0);
    field_id phase = RUN_INITIALIZING;
    int64_t since = run->values[FIELD_START_TIME].integer;
    for (size_t i = 0; i < run->transition_count; i++) {
        const struct report *report = run->transitions[i];
        if (state_is_end(report->state))
            continue;
        const int64_t time = MAX(since, MIN(report->time, until));
        values[phase].real += seconds(since, time);
        phase = phase_of(report);
        since = time;
    }
    values[phase].real += seconds(since, until);
    if (run->phase == PHASE_OPEN)
        values[run_kind.fields[phase].rate] = value_real(1);
}

/* One that never got past PENDING only asked for them. */
static bool held_resources(const struct record *attempt)
{
    bool was_pending = false;
    for (size_t i = 0; i < attempt->transition_count; i++) {
        const struct report *report = attempt->transitions[i];
        if (is_state(report, "RUNNING") || is_state(report, "FINISHED"))
            return true;
        was_pending |= is_state(report, "PENDING");
    }
    return !was_pending;
}

/* Up to its end, or `until` if it has none. */
static void add_hours(struct amounts *hours, const struct record *attempt, int64_t until,
                      struct arena *arena)
{
    const struct value start = attempt->values[FIELD_START_TIME];
    const struct value end =
        attempt->phase == PHASE_OPEN ? value_int(until) : attempt->values[FIELD_END_TIME];
    if (held_resources(attempt) && value_is_set(start) && value_is_set(end))
        amounts_add(hours, attempt->values[ATTEMPT_RESOURCES],
                    seconds(start.integer, end.integer) / 3600, arena);
}

struct value attempt_gpu_hours(const struct record *attempt, struct arena *arena)
{
    struct amounts hours = {0};
    add_hours(&hours, attempt, 0, arena);
    return value_real(amounts_get(&hours, "GPU", arena));
}

static void store_amounts(struct amounts *amounts, struct value *values, field_id gpu, field_id cpu,
                          field_id all, struct arena *arena)
{
    values[gpu] = value_real(amounts_get(amounts, "GPU", arena));
    values[cpu] = value_real(amounts_get(amounts, "CPU", arena));
    values[all] = amounts_as_json(amounts, arena);
}

static void count_resources(const struct record *run, const struct record *attempts, size_t count,
                            int64_t until, struct value *values, struct arena *arena)
{
    struct amounts all = {0}, failed = {0}, each_second = {0}, latest = {0};
    for (size_t i = 0; i < count; i++) {
        const struct record *attempt = &attempts[i];
        add_hours(&all, attempt, until, arena);
        if (has_failed(attempt))
            add_hours(&failed, attempt, until, arena);
        if (attempt->phase == PHASE_OPEN && held_resources(attempt))
            amounts_add(&each_second, attempt->values[ATTEMPT_RESOURCES], 1.0 / 3600, arena);
    }
    store_amounts(&all, values, RUN_GPU_HOURS, RUN_CPU_HOURS, RUN_RESOURCE_HOURS, arena);
    store_amounts(&failed, values, RUN_FAILED_GPU_HOURS, RUN_FAILED_CPU_HOURS,
                  RUN_FAILED_RESOURCE_HOURS, arena);
    if (run->phase == PHASE_OPEN)
        store_amounts(&each_second, values, RUN_GPU_RATE, RUN_CPU_RATE, RUN_RESOURCE_RATE, arena);
    if (count) {
        amounts_add(&latest, attempts[count - 1].values[ATTEMPT_RESOURCES], 1, arena);
        values[RUN_GPUS] = value_real(amounts_get(&latest, "GPU", arena));
    }
}

static struct value span(struct value from, struct value to)
{
    return value_is_set(from) && value_is_set(to) ? value_real(seconds(from.integer, to.integer))
                                                  : value_null();
}

static struct value running_since(const struct record *attempt)
{
    for (size_t i = 0; i < attempt->transition_count; i++)
        if (is_state(attempt->transitions[i], "RUNNING") &&
            attempt->transitions[i]->origin == ORIGIN_EVENT)
            return value_int(attempt->transitions[i]->time);
    return value_null();
}

static void add_if_known(struct value *total, struct value part)
{
    if (value_is_set(part))
        *total = value_real(total->real + part.real);
}

/* An attempt's PENDING event can be written late, so its start counts from its own start time. */
static void sum_worker_group_times(const struct record *run, const struct record *attempts,
                                   size_t count, struct value *values)
{
    for (size_t i = 0; i < count; i++) {
        const struct value *attempt = attempts[i].values;
        const struct value next =
            i + 1 < count ? attempts[i + 1].values[FIELD_START_TIME] : run->values[FIELD_END_TIME];
        add_if_known(&values[RUN_GROUP_START_TIME],
                     value_or(attempt[ATTEMPT_GROUP_START_TIME],
                              span(attempt[FIELD_START_TIME], running_since(&attempts[i]))));
        add_if_known(
            &values[RUN_GROUP_SHUTDOWN_TIME],
            value_or(attempt[ATTEMPT_GROUP_SHUTDOWN_TIME], span(attempt[FIELD_END_TIME], next)));
    }
}

static int64_t count_restarts(const struct record *run, size_t attempt_count)
{
    int64_t announced = 0;
    for (size_t i = 0; i < run->transition_count; i++)
        announced += is_state(run->transitions[i], "RESTARTING");
    return MAX(announced, (int64_t)attempt_count - 1);
}

/* Its end; or, while it is open, its latest change, after which everything grows evenly. */
static int64_t count_until(const struct record *run, const struct record *attempts, size_t count)
{
    const struct report *last = record_last_transition(run);
    int64_t until = MAX(run->sort_time, last ? last->time : 0);
    if (run->phase != PHASE_OPEN)
        return value_or(run->values[FIELD_END_TIME], value_int(until)).integer;
    for (size_t i = 0; i < count; i++)
        until = MAX(until, attempts[i].sort_time);
    return until;
}

void goodput_of_run(const struct record *run, const struct record *attempts, size_t count,
                    struct value *values, struct arena *arena)
{
    const int64_t until = count_until(run, attempts, count);
    values[RUN_COUNTED_UNTIL] = value_int(until);
    values[RUN_RESTARTS] = value_int(count_restarts(run, count));
    if (saw_transitions(run))
        split_into_phases(run, until, values);
    count_resources(run, attempts, count, until, values, arena);
    sum_worker_group_times(run, attempts, count, values);
}
