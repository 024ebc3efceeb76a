#include "api/events/sources/run_settings.h"

#include "api/json/field_json.h"

/* Takes the reference. */
static json_t *wrapped(json_t *values)
{
    return json_pack("{so}", "values", values);
}

static void respell_selector(json_t *scaling)
{
    json_t *selector = json_member(scaling, "bundle_label_selector");
    if (json_is_object(selector))
        json_object_set_new(scaling, "label_selector_single", wrapped(json_incref(selector)));
    if (!json_is_array(selector))
        return;
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(selector); i++)
        json_array_append_new(list, wrapped(json_incref(json_array_get(selector, i))));
    json_object_set_new(scaling, "label_selector_list", wrapped(list));
}

static void respell_scaling(json_t *scaling)
{
    json_t *workers = json_member(scaling, "num_workers");
    if (json_array_size(workers) == 2)
        json_object_set_new(scaling, "num_workers_range",
                            json_pack("{sOsO}", "min", json_array_get(workers, 0), "max",
                                      json_array_get(workers, 1)));
    else if (workers)
        json_object_set(scaling, "num_workers_fixed", workers);

    json_t *resources = json_member(scaling, "resources_per_worker");
    if (resources && !json_is_object(json_member(resources, "values")))
        json_object_set_new(scaling, "resources_per_worker", wrapped(json_incref(resources)));
    respell_selector(scaling);
}

static void respell_split(json_t *data)
{
    json_t *split = json_member(data, "datasets_to_split");
    if (json_is_array(split))
        json_object_set_new(data, "datasets", wrapped(json_incref(split)));
    else if (split)
        json_object_set_new(data, "all", json_object());
}

static void respell_enum(json_t *name, struct arena *arena)
{
    if (json_is_string(name))
        json_string_set(name, value_in_case(json_string_value(name), true, arena).text);
}

/* Each member by itself, so that one that does not fit costs no other. */
static void fill(ProtobufCMessage *message, const json_t *object, struct mapping *mapping)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const struct slot slot = {message, &descriptor->fields[i]};
        const struct slot trial = {message_new(descriptor, mapping->arena), slot.field};
        const json_t *member = json_member(object, slot.field->name);
        const size_t foreign_names = mapping->foreign_count;
        struct error ignored;
        if (!member)
            continue;
        if (slot_from_json(mapping, DIALECT_RAY, trial, member, &ignored) &&
            mapping->foreign_count == foreign_names)
            slot_from_json(mapping, DIALECT_RAY, slot, member, &ignored);
        else if (json_is_object(member) && slot.field->type == PROTOBUF_C_TYPE_MESSAGE &&
                 !slot_is_repeated(slot))
            fill(slot_add_message(slot, mapping->arena), member, mapping);
    }
}

Runledger__RunSettings *run_settings_message(struct value settings, struct mapping *mapping)
{
    struct error ignored;
    json_auto_t *json = value_is_set(settings) ? json_parse(settings.text, settings.size,
                                                            JSON_STRICT_NUMBERS, &ignored)
                                               : NULL;
    if (!json_is_object(json))
        return NULL;
    const json_t *checkpoints = json_member(json_member(json, "run_config"), "checkpoint_config");
    respell_scaling(json_member(json, "scaling_config"));
    respell_split(json_member(json, "data_config"));
    respell_enum(json_member(json_member(json, "backend_config"), "framework"), mapping->arena);
    respell_enum(json_member(checkpoints, "checkpoint_score_order"), mapping->arena);

    Runledger__RunSettings *message =
        message_new(&runledger__run_settings__descriptor, mapping->arena);
    fill(&message->base, json, mapping);
    return message;
}
