#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
                                      ACTOR_FIELDS(FIELD_ROW)};

static const struct state states[] = {
    {"DEPENDENCIES_UNREADY", 0}, {"PENDING_CREATION", 1}, {"ALIVE", 2},
    {"RESTARTING", 2},           {"DEAD", RANK_ENDED},
};

static const struct rule rules[] = {CLUSTER_RULES("DEAD", "The actor is dead")};

static void count_restarts(struct record *actor, struct arena *arena)
{
    const struct state *restarting = kind_state(&actor_kind, "RESTARTING");
    int64_t seen = 0;
    for (size_t i = 0; i < actor->transition_count; i++)
        seen += actor->transitions[i]->state == restarting;
    struct value *restarts = &actor->values[ACTOR_NUM_RESTARTS];
    *restarts = value_int(MAX(seen, restarts->integer));
}

const struct kind actor_kind = {
    .name = "actors",
    .singular = "actor",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .evidence_field = ACTOR_IS_DETACHED,
    .worker_link = WORKER_ACTOR_ID,
    .timed_by_reports = true,
    .has_status_index = true,
    .job_field = ACTOR_JOB_ID,
    .group_field = ACTOR_CLASS_NAME,
    .detail_field = ACTOR_EXIT_DETAIL,
    .derive = count_restarts,
};
