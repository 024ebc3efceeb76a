#include "store/model/goodput.h"

#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/amounts.h"
#include "store/model/diagnosis/failure.h"
#include "store/model/kinds.h"
#include "store/model/phases.h"

static bool is_state(const struct report *report, const char *name)
{
    return text_equal(report->state->name, name);
}

static struct value resources_of(const struct record *attempt)
{
    return value_or(attempt->values[ATTEMPT_WORKER_RESOURCES], attempt->values[ATTEMPT_RESOURCES]);
}

void attempt_add_resources(const struct record *attempt, double factor, struct amounts *sum,
                           struct arena *arena)
{
    amounts_add(sum, resources_of(attempt), factor, arena);
}

double attempt_gpus(const struct record *attempt, struct arena *arena)
{
    struct amounts resources = {0};
    attempt_add_resources(attempt, 1, &resources, arena);
    return amounts_get(&resources, "GPU", arena);
}

/* Up to its end, or `until` if it has none. */
static void add_hours(struct amounts *hours, const struct record *attempt, struct value resources,
                      int64_t until, struct arena *arena)
{
    const struct value start = attempt->values[FIELD_START_TIME];
    const struct value end =
        attempt->phase == PHASE_OPEN ? value_int(until) : attempt->values[FIELD_END_TIME];
    if (attempt_ran(attempt) && value_is_set(start) && value_is_set(end))
        amounts_add(hours, resources, seconds_between(start.integer, end.integer) / 3600, arena);
}

struct value attempt_gpu_hours(const struct record *attempt, struct value worker_resources,
                               struct arena *arena)
{
    struct amounts hours = {0};
    add_hours(&hours, attempt, value_or(worker_resources, attempt->values[ATTEMPT_RESOURCES]), 0,
              arena);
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
    struct amounts all = {0}, failed = {0}, each_second = {0};
    for (size_t i = 0; i < count; i++) {
        const struct record *attempt = &attempts[i];
        add_hours(&all, attempt, resources_of(attempt), until, arena);
        if (has_failed(attempt))
            add_hours(&failed, attempt, resources_of(attempt), until, arena);
        if (attempt->phase == PHASE_OPEN && attempt_ran(attempt))
            amounts_add(&each_second, resources_of(attempt), 1.0 / 3600, arena);
    }
    store_amounts(&all, values, RUN_GPU_HOURS, RUN_CPU_HOURS, RUN_RESOURCE_HOURS, arena);
    store_amounts(&failed, values, RUN_FAILED_GPU_HOURS, RUN_FAILED_CPU_HOURS,
                  RUN_FAILED_RESOURCE_HOURS, arena);
    if (run->phase == PHASE_OPEN)
        store_amounts(&each_second, values, RUN_GPU_RATE, RUN_CPU_RATE, RUN_RESOURCE_RATE, arena);
    if (count)
        values[RUN_GPUS] = value_real(attempt_gpus(&attempts[count - 1], arena));
}

static struct value span(struct value from, struct value to)
{
    return value_is_set(from) && value_is_set(to)
               ? value_real(seconds_between(from.integer, to.integer))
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

struct periods goodput_of_run(const struct record *run, const struct record *attempts, size_t count,
                              const int64_t *work_starts, struct value *values, struct arena *arena)
{
    const struct periods running = phases_of_run(run, attempts, count, work_starts, values, arena);
    values[RUN_RESTARTS] = value_int(count_restarts(run, count));
    count_resources(run, attempts, count, values[RUN_COUNTED_UNTIL].integer, values, arena);
    sum_worker_group_times(run, attempts, count, values);
    return running;
}
