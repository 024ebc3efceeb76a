#include "api/events/pushed.h"

#include "store/base/text.h"
#include "store/base/timestamp.h"

static const struct pushed_type *const types[] = {
    &task_lifecycle_type,     &task_definition_type,       &actor_task_definition_type,
    &task_profile_type,       &node_definition_type,       &node_lifecycle_type,
    &actor_definition_type,   &actor_lifecycle_type,       &driver_definition_type,
    &driver_lifecycle_type,   &submission_definition_type, &submission_lifecycle_type,
    &process_definition_type, &process_lifecycle_type,     &group_definition_type,
    &group_lifecycle_type,
};

const struct pushed_type *pushed_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT(types); i++)
        if (text_equal(types[i]->name, name))
            return types[i];
    return NULL;
}

static bool read_time(const char *text, int64_t *time, struct error *err)
{
    return (text && time_parse(text, time) && *time) ||
           error_invalid(err, "timestamp: expected an RFC 3339 time, not \"%.60s\"",
                         text ? text : "");
}

static bool read_transition(const struct pushed_type *type, const struct pushed *pushed,
                            struct error *err)
{
    struct report *report = pushed->report;
    const struct slot stamp = slot_find(pushed->message, (field_path){"timestamp"});
    if (!read_time(*(char **)slot_item(stamp, 0), &report->time, err) ||
        !bindings_read(type->transition_bindings, pushed->message, report, pushed->mapping,
                       pushed->arena, err))
        return false;
    if (type->read_transition)
        type->read_transition(pushed);
    struct value *values = report->values;
    if (state_is_end(report->state))
        values[FIELD_END_TIME] = value_or(values[FIELD_END_TIME], value_int(report->time));
    else if (report->state && type->start_state &&
             text_equal(report->state->name, type->start_state))
        values[FIELD_START_TIME] = value_or(values[FIELD_START_TIME], value_int(report->time));
    return true;
}

/* What the payload says beside its transitions goes with the last of them. */
static bool add_reports(const struct pushed_type *type, const struct pushed *payload,
                        struct batch *batch, struct error *err)
{
    const struct slot transitions = slot_find(payload->message, (field_path){"state_transitions"});
    const size_t count = transitions.field ? slot_count(transitions) : 0;
    for (size_t i = 0; i < count; i++) {
        const bool is_last = i + 1 == count;
        struct report earlier = {0};
        struct pushed transition = *payload;
        transition.message = *(void **)slot_item(transitions, i);
        if (!is_last) {
            earlier = (type->report_like ? type->report_like : report_like)(payload->report,
                                                                            payload->arena);
            transition.report = &earlier;
        }
        if (!read_transition(type, &transition, err))
            return error_in_item(err, i) || error_in_member(err, "stateTransitions");
        if (!is_last)
            batch_add(batch, earlier);
    }
    if (type->read_last)
        type->read_last(payload);
    batch_add(batch, *payload->report);
    return true;
}

static bool read_payload(const struct pushed_type *type, const json_t *json, struct report *report,
                         struct mapping *mapping, struct batch *batch, struct error *err)
{
    ProtobufCMessage *payload = message_new(type->descriptor, mapping->arena);
    const struct pushed pushed = {payload, report, mapping, &batch->arena};
    if (!json)
        return error_invalid(err, ": missing");
    if (!message_from_json(mapping, DIALECT_RAY, payload, json, err) ||
        !bindings_read(type->bindings, payload, report, mapping, &batch->arena, err))
        return false;
    if (type->read)
        type->read(&pushed);
    if (!value_is_set(report->values[FIELD_ID]))
        return error_invalid(err, "%s: missing", type->id_member);
    return add_reports(type, &pushed, batch, err);
}

bool pushed_event_read(const struct pushed_type *type, const json_t *event, const char *cluster,
                       struct mapping *mapping, struct batch *batch, struct error *err)
{
    const json_t *payload = json_member(event, type->payload);
    struct report report = report_new(type->kind, cluster, NULL, 0, &batch->arena);
    return read_time(json_string_value(json_member(event, "timestamp")), &report.time, err) &&
           (read_payload(type, payload ? payload : json_member(event, type->snake_case_payload),
                         &report, mapping, batch, err) ||
            error_in_member(err, type->payload));
}
