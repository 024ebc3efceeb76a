#include "api/events/source.h"
#include "store/model/kinds.h"

static const struct binding bindings[] = {
    {FIELD_ID, {"actor_id"}},
    {FIELD_STATUS, {"state"}},
    {ACTOR_CLASS_NAME, {"class_name"}},
    {ACTOR_NAME, {"name"}, KEEPS_ZERO},
    {ACTOR_JOB_ID, {"job_id"}},
    {ACTOR_NODE_ID, {"node_id"}},
    {ACTOR_PID, {"pid"}},
    {ACTOR_PLACEMENT_GROUP_ID, {"placement_group_id"}},
    {ACTOR_RAY_NAMESPACE, {"ray_namespace"}},
    {ACTOR_IS_DETACHED, {"is_detached"}},
    {ACTOR_REPR_NAME, {"repr_name"}, KEEPS_ZERO},
    {ACTOR_REQUIRED_RESOURCES, {"required_resources"}},
    {ACTOR_LABELS, {"labels"}},
    {ACTOR_LABEL_SELECTOR, {"label_selector"}},
    {ACTOR_SERIALIZED_RUNTIME_ENV, {"serialized_runtime_env"}},
    {ACTOR_DEATH_CAUSE, {"death_cause"}},
};

static const char *death_message(const Runledger__ActorDeathCause *cause)
{
    switch (cause->context_case) {
    case RUNLEDGER__ACTOR_DEATH_CAUSE__CONTEXT_CREATION_TASK_FAILURE_CONTEXT:
        return cause->creation_task_failure_context->formatted_exception_string;
    case RUNLEDGER__ACTOR_DEATH_CAUSE__CONTEXT_RUNTIME_ENV_FAILED_CONTEXT:
        return cause->runtime_env_failed_context->error_message;
    case RUNLEDGER__ACTOR_DEATH_CAUSE__CONTEXT_ACTOR_DIED_ERROR_CONTEXT:
        return cause->actor_died_error_context->error_message;
    case RUNLEDGER__ACTOR_DEATH_CAUSE__CONTEXT_ACTOR_UNSCHEDULABLE_CONTEXT:
        return cause->actor_unschedulable_context->error_message;
    case RUNLEDGER__ACTOR_DEATH_CAUSE__CONTEXT_OOM_CONTEXT:
        return cause->oom_context->error_message;
    default:
        return "";
    }
}

struct value describe_actor_death(const Runledger__ActorDeathCause *cause, struct arena *arena)
{
    const char *message = cause ? death_message(cause) : "";
    return *message ? value_text(arena_string(arena, message)) : value_null();
}

static bool read_exit_detail(struct reading *reading, struct error *err)
{
    const Runledger__ExportActorData *actor = reading->payload;
    struct value *detail = &reading->report.values[ACTOR_EXIT_DETAIL];
    *detail = value_or(*detail, describe_actor_death(actor->death_cause, &reading->batch->arena));
    return true;
}

/* It needs a place of its own only when there is no cause to read it from. */
static void write_exit_detail(struct writing *writing)
{
    if (value_is_set(writing->item->report.values[ACTOR_DEATH_CAUSE]))
        field_set_remove(&writing->left_over, ACTOR_EXIT_DETAIL);
}

const struct source actor_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_ACTOR,
    "actor_event_data",
    &actor_kind,
    {SLICE(bindings)},
    read_exit_detail,
    write_exit_detail,
};
