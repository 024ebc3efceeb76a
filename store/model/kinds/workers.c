#include <inttypes.h>

#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
                                      WORKER_FIELDS(FIELD_ROW)};

static const struct state states[] = {{"ALIVE", 0}, {"DEAD", RANK_ENDED}};

static const struct rule rules[] = {
    CLUSTER_RULES("DEAD", "Worker died"),
    {"attempt_ended", &attempt_kind, WORKER_ATTEMPT_ID, "DEAD", .at_once = true},
    {"actor_died", &actor_kind, WORKER_ACTOR_ID, "DEAD"},
};

const struct kind worker_kind = {
    .name = "workers",
    .singular = "worker",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .travels_in = &attempt_kind,
    .timed_by_reports = true,
    .owner = &attempt_kind,
    .stem_field = WORKER_ATTEMPT_ID,
};

struct value worker_id(const char *attempt_id, int64_t rank, struct arena *arena)
{
    return value_text(arena_printf(arena, "%s.%" PRId64, attempt_id, rank));
}

void worker_join_attempt(struct report *worker, const struct report *attempt, struct arena *arena)
{
    struct value *values = worker->values;
    values[FIELD_ID] =
        worker_id(attempt->values[FIELD_ID].text, values[WORKER_WORLD_RANK].integer, arena);
    values[FIELD_CLUSTER] = attempt->values[FIELD_CLUSTER];
    values[WORKER_ATTEMPT_ID] = attempt->values[FIELD_ID];
    values[WORKER_RUN_ID] = attempt->values[ATTEMPT_RUN_ID];
    values[FIELD_START_TIME] =
        value_or(values[FIELD_START_TIME], attempt->values[FIELD_START_TIME]);
    if (state_is_end(worker->state))
        values[FIELD_END_TIME] = value_or(values[FIELD_END_TIME], attempt->values[FIELD_END_TIME]);
    worker->time = attempt->time;
    worker->origin = attempt->origin;
    worker->event = attempt->event;
}
