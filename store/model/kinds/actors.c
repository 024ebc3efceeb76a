#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
    [ACTOR_CLASS_NAME] = {"class_name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME},
    [ACTOR_NAME] = {"name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED},
    [ACTOR_JOB_ID] = {"job_id", TYPE_HEX, IS_BRIEF | IS_LINK},
    [ACTOR_NODE_ID] = {"node_id", TYPE_HEX, IS_LINK | IS_ABRIDGED},
    [ACTOR_PID] = {"pid", TYPE_INT, IS_BRIEF},
    [ACTOR_PLACEMENT_GROUP_ID] = {"placement_group_id", TYPE_HEX},
    [ACTOR_RAY_NAMESPACE] = {"ray_namespace", TYPE_TEXT},
    [ACTOR_IS_DETACHED] = {"is_detached", TYPE_BOOL},
    [ACTOR_REPR_NAME] = {"repr_name", TYPE_TEXT, IS_SEARCHED},
    [ACTOR_NUM_RESTARTS] = {"num_restarts", TYPE_INT, 0, MERGE_GREATEST},
    [ACTOR_EXIT_DETAIL] = {"exit_detail", TYPE_TEXT, IS_SEARCHED, MERGE_WITH_STATUS},
    [ACTOR_REQUIRED_RESOURCES] = {"required_resources", TYPE_JSON, IS_COMPRESSED},
    [ACTOR_LABELS] = {"labels", TYPE_JSON},
    [ACTOR_LABEL_SELECTOR] = {"label_selector", TYPE_JSON},
    [ACTOR_SERIALIZED_RUNTIME_ENV] = {"serialized_runtime_env", TYPE_TEXT, IS_COMPRESSED},
    [ACTOR_DEATH_CAUSE] = {"death_cause", TYPE_JSON, IS_COMPRESSED, MERGE_WITH_STATUS},
    [ACTOR_WORKER_ID] = {"worker_id", TYPE_HEX},
    [ACTOR_IP_ADDRESS] = {"ip_address", TYPE_TEXT},
    [ACTOR_PORT] = {"port", TYPE_INT},
    [ACTOR_CALL_SITE] = {"call_site", TYPE_TEXT},
};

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
    .timed_by_reports = true,
    .has_status_index = true,
    .job_field = ACTOR_JOB_ID,
    .group_field = ACTOR_CLASS_NAME,
    .detail_field = ACTOR_EXIT_DETAIL,
    .derive = count_restarts,
};
