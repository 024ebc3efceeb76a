#include "api/metrics/exposition.h"
#include "api/metrics/families.h"
#include "store/model/kinds.h"
#include "store/model/live.h"
#include "store/query/query.h"

#define CONTROLLER_STATE "runledger_train_controller_state"

static const struct {
    const char *name;
    field_id field;
    const char *help;
} gauges[] = {
    {"runledger_train_worker_group_start_total_time_s", RUN_GROUP_START_TIME,
     "Seconds that the run's worker groups took to start, over all its attempts."},
    {"runledger_train_worker_group_shutdown_total_time_s", RUN_GROUP_SHUTDOWN_TIME,
     "Seconds that the run's worker groups took to shut down, at most, over all its attempts."},
    {"runledger_train_run_restarts", RUN_RESTARTS, "Times that the run has restarted."},
    {"runledger_train_run_goodput_ratio", RUN_GOODPUT,
     "Share of the run's time that it spent running."},
    {"runledger_train_run_gpus", RUN_GPUS, "GPUs that the run's latest attempt asked for."},
    {"runledger_train_run_stalled", RUN_STALLED,
     "1 while the run is RUNNING but makes no progress."},
    {"runledger_train_run_stalled_seconds", RUN_STALLED_TIME,
     "Time that the run has been stalled, in all."},
    {"runledger_train_run_lost_seconds", RUN_LOST,
     "Running time that its failed attempts threw away."},
    {"runledger_train_run_effective_goodput_ratio", RUN_EFFECTIVE_GOODPUT,
     "Share of the run's time that it spent running, and that was neither lost nor stalled."},
    {"runledger_train_run_last_step", RUN_LAST_STEP, "The step that the run last reported."},
};

/* A family's samples must stand together, so each is gathered by itself. */
struct gathered {
    struct buffer states, values[COUNT(gauges)];
    int64_t now;
};

static void gathered_release(struct gathered *gathered)
{
    buffer_release(&gathered->states);
    for (size_t i = 0; i < COUNT(gauges); i++)
        buffer_release(&gathered->values[i]);
}

static bool has_been(const struct record *run, const struct state *state)
{
    for (size_t i = 0; i < run->transition_count; i++)
        if (run->transitions[i]->state == state)
            return true;
    return false;
}

static void gather(void *context, const struct record *run, struct arena *scratch)
{
    struct gathered *gathered = context;
    const struct state *current = kind_state(&run_kind, record_text(run, FIELD_STATUS));
    struct pair labels[] = {
        {"cluster", record_cluster(run)},
        {"ray_train_run_id", record_id(run)},
        {"ray_train_run_name", record_text(run, RUN_NAME)},
        {"ray_train_controller_state"},
    };
    const size_t last = COUNT(labels) - 1;
    for (const struct state *state = run_kind.states;
         state < run_kind.states + run_kind.state_count; state++) {
        labels[last].value = state->name;
        if (state == current || has_been(run, state))
            sample_write(&gathered->states, CONTROLLER_STATE, SLICE(labels), state == current);
    }
    for (size_t i = 0; i < COUNT(gauges); i++) {
        const struct value value = record_value(run, gauges[i].field, gathered->now, scratch);
        if (value_is_set(value))
            sample_write(&gathered->values[i], gauges[i].name, labels, last,
                         value.type == VALUE_INT ? (double)value.integer : value.real);
    }
}

static struct filter open_statuses(struct arena *arena)
{
    struct value *names = NULL;
    size_t count = 0;
    for (size_t i = 0; i < run_kind.state_count; i++)
        if (!state_is_end(&run_kind.states[i]))
            ARENA_PUSH(arena, names, count) = value_text(run_kind.states[i].name);
    return (struct filter){FIELD_STATUS, .values = names, .count = count};
}

bool write_run_metrics(struct call *call, struct buffer *out, struct error *err)
{
    SCOPED(gathered) gathered = {.now = store_now(call->api->store)};
    const struct value earliest_end = value_int(gathered.now - call->api->metrics_window);
    struct query open = {&run_kind, .order = NEWEST_FIRST, .with_history = true,
                         .with_damaged = true};
    struct query ended = {&run_kind, .order.field = FIELD_END_TIME, .with_history = true,
                          .with_damaged = true};
    struct filter statuses = open_statuses(&call->arena);
    query_add(&open, statuses, &call->arena);
    statuses.comparison = IS_NONE_OF;
    query_add(&ended, statuses, &call->arena);
    query_add(&ended, (struct filter){FIELD_END_TIME, NULL, IS_AT_LEAST, &earliest_end, 1},
              &call->arena);
    if (!select_each(call->db, open, gather, &gathered, err) ||
        !select_each(call->db, ended, gather, &gathered, err))
        return false;

    family_begin(out, CONTROLLER_STATE, "gauge",
                 "1 for the run's status, and 0 for each that it has left.");
    buffer_append(out, gathered.states.data, gathered.states.size);
    for (size_t i = 0; i < COUNT(gauges); i++) {
        family_begin(out, gauges[i].name, "gauge", gauges[i].help);
        buffer_append(out, gathered.values[i].data, gathered.values[i].size);
    }
    return true;
}
