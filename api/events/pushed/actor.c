#include "api/events/pushed_type.h"

static const struct binding actor_definition[] = {
    {FIELD_ID, {"actor_id"}},
    {ACTOR_JOB_ID, {"job_id"}},
    {ACTOR_IS_DETACHED, {"is_detached"}},
    {ACTOR_NAME, {"name"}, KEEPS_ZERO},
    {ACTOR_RAY_NAMESPACE, {"ray_namespace"}},
    {ACTOR_SERIALIZED_RUNTIME_ENV, {"serialized_runtime_env"}},
    {ACTOR_CLASS_NAME, {"class_name"}},
    {ACTOR_REQUIRED_RESOURCES, {"required_resources"}},
    {ACTOR_PLACEMENT_GROUP_ID, {"placement_group_id"}},
    {ACTOR_LABEL_SELECTOR, {"label_selector"}},
    {ACTOR_CALL_SITE, {"call_site"}},
};
static const struct binding actor_lifecycle[] = {{FIELD_ID, {"actor_id"}}};
static const struct binding actor_transition[] = {
    {FIELD_STATUS, {"state"}},
    {ACTOR_NODE_ID, {"node_id"}},
    {ACTOR_WORKER_ID, {"worker_id"}},
    {ACTOR_PID, {"pid"}},
    {ACTOR_PORT, {"port"}},
    {ACTOR_REPR_NAME, {"repr_name"}, KEEPS_ZERO},
    {ACTOR_DEATH_CAUSE, {"death_cause"}},
};

static void read_actor_transition(const struct pushed *pushed)
{
    const Runledger__ActorLifecycleEvent__StateTransition *transition = pushed->message;
    pushed->report->values[ACTOR_EXIT_DETAIL] =
        describe_actor_death(transition->death_cause, pushed->arena);
}

const struct pushed_type actor_definition_type = {
    PUSHED_TYPE(ACTOR_DEFINITION, actorDefinitionEvent, actor_definition_event),
    &actor_kind,
    {SLICE(actor_definition)},
};

const struct pushed_type actor_lifecycle_type = {
    PUSHED_TYPE(ACTOR_LIFECYCLE, actorLifecycleEvent, actor_lifecycle_event),
    &actor_kind,
    {SLICE(actor_lifecycle)},
    {SLICE(actor_transition)},
    .read_transition = read_actor_transition,
};
