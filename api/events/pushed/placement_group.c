#include "api/events/pushed_type.h"

static const struct binding definition[] = {
    {FIELD_ID, {"placement_group_id"}},       {FIELD_START_TIME, {"creation_request_received_ns"}},
    {GROUP_NAME, {"name"}, KEEPS_ZERO},       {GROUP_JOB_ID, {"creator_job_id"}},
    {GROUP_IS_DETACHED, {"is_detached"}},     {GROUP_STRATEGY, {"strategy"}},
    {GROUP_RAY_NAMESPACE, {"ray_namespace"}}, {GROUP_CREATOR_ACTOR_ID, {"creator_actor_id"}},
};
static const struct binding lifecycle[] = {{FIELD_ID, {"placement_group_id"}}};
static const struct binding transition[] = {
    {FIELD_STATUS, {"state"}},
    {GROUP_SCHEDULING_STATE, {"scheduling_state"}},
    {GROUP_SCHEDULING_ATTEMPT, {"scheduling_attempt"}},
    {GROUP_HIGHEST_RETRY_DELAY_MS, {"highest_retry_delay_ms"}},
    {GROUP_BUNDLE_PLACEMENTS, {"bundle_placements"}},
};

static void write_member(const struct pushed *pushed, const ProtobufCMessage *bundle,
                         const char *name, struct jw *out)
{
    slot_to_json(pushed->mapping, DIALECT_OURS, slot_find(bundle, (field_path){name}),
                 jw_key(out, name));
}

/* In the shape that Ray's list gives them, before they have nodes. */
static void read_bundles(const struct pushed *pushed)
{
    const Runledger__PlacementGroupDefinitionEvent *group = pushed->message;
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_array(&out);
    for (size_t i = 0; i < group->n_bundles; i++) {
        const ProtobufCMessage *bundle = &group->bundles[i]->base;
        jw_begin_object(&out);
        jw_begin_object(jw_key(&out, "bundle_id"));
        write_member(pushed, bundle, "bundle_index", &out);
        write_member(pushed, &group->base, "placement_group_id", &out);
        jw_end_object(&out);
        write_member(pushed, bundle, "label_selector", &out);
        jw_string(jw_key(&out, "node_id"), "");
        write_member(pushed, bundle, "unit_resources", &out);
        jw_end_object(&out);
    }
    jw_end_array(&out);
    pushed->report->values[GROUP_BUNDLES] = value_text_copy(pushed->arena, text.data, text.size);
}

const struct pushed_type group_definition_type = {
    PUSHED_TYPE(PLACEMENT_GROUP_DEFINITION, placementGroupDefinitionEvent,
                placement_group_definition_event),
    &placement_group_kind,
    {SLICE(definition)},
    .read = read_bundles,
};

const struct pushed_type group_lifecycle_type = {
    PUSHED_TYPE(PLACEMENT_GROUP_LIFECYCLE, placementGroupLifecycleEvent,
                placement_group_lifecycle_event),
    &placement_group_kind,
    {SLICE(lifecycle)},
    {SLICE(transition)},
};
