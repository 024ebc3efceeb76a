#include "api/events/export_event.h"

#include <inttypes.h>

#include "api/events/envelope.h"
#include "api/json/field_json.h"
#include "store/base/hash.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

const struct source *export_event_source(const json_t *event)
{
    const json_t *type = json_member(event, "source_type");
    int64_t number;
    if (json_to_int(type, &number))
        return number == (int)number ? source_of_type((int)number) : NULL;
    const ProtobufCEnumValue *named =
        json_is_string(type)
            ? protobuf_c_enum_descriptor_get_value_by_name(
                  &runledger__export_event__source_type__descriptor, json_string_value(type))
            : NULL;
    return named ? source_of_type(named->value) : NULL;
}

ProtobufCMessage *export_event_payload(const Runledger__ExportEvent *event)
{
    return event->event_data_case ? &event->record->base : NULL; /* they share a union */
}

static bool read_own_record(const json_t *record, struct reading *reading, struct error *err)
{
    struct report *report = &reading->report;
    struct value *id = &report->values[FIELD_ID];
    struct arena *arena = &reading->batch->arena;
    if (!extra_read(report, record, &reading->status_given, arena, err))
        return false;
    if (!field_read(&report->kind->fields[FIELD_ID], json_member(record, "id"), id, arena, err))
        return error_in_member(err, "id");
    if (report->kind == &cluster_kind)
        *id = report->values[FIELD_CLUSTER];
    if (!id->size || id->size > MAX_ID_SIZE ||
        (report->kind->state_count && !reading->status_given))
        return error_invalid(err, ": expected an id of 1 to %d bytes, and a status", MAX_ID_SIZE);
    /* A cluster is over only by a conclusion. */
    if (report->kind == &cluster_kind && !reading->event->inferred)
        report->state = kind_state(&cluster_kind, "ACTIVE");
    return true;
}

static bool read_payload(const struct source *source, struct reading *reading, struct error *err)
{
    const json_t *data = json_member(reading->json, "event_data");
    if (!data)
        data = json_member(reading->json, source->payload);
    if (!data)
        return error_invalid(err, ": missing");
    if (source_is_ours(source))
        return read_own_record(data, reading, err);

    struct mapping *mapping = reading->mapping;
    const struct slot slot = slot_find(&reading->event->base, (field_path){source->payload});
    reading->payload = message_new(slot.field->descriptor, mapping->arena);
    ProtobufCMessage *payload = (ProtobufCMessage *)reading->payload;
    return message_from_json(mapping, DIALECT_RAY, payload, data, err) &&
           bindings_read(source->bindings, payload, &reading->report, mapping,
                         &reading->batch->arena, err);
}

static bool read_time(const Runledger__ExportEvent *event, struct report *report, struct error *err)
{
    const int64_t count = event->timestamp_ns ? event->timestamp_ns : event->timestamp;
    if (!time_from_units(count, event->timestamp_ns ? 1 : SECOND, &report->time))
        return error_invalid(err, "timestamp: %" PRId64 " is not a time in seconds since 1970",
                             count);
    if (!report->time)
        report->time =
            value_or(report->values[FIELD_END_TIME], report->values[FIELD_START_TIME]).integer;
    return report->time || error_invalid(err, "timestamp: missing");
}

bool export_event_read(const struct source *source, const json_t *json, const char *cluster,
                       struct mapping *mapping, struct batch *batch, struct error *err)
{
    Runledger__ExportEvent *event =
        message_new(&runledger__export_event__descriptor, mapping->arena);
    struct reading reading = {event, json, .mapping = mapping, .batch = batch,
                              .report = report_new(source->kind, cluster, NULL, 0, &batch->arena)};
    struct report *report = &reading.report;
    if (!message_from_json(mapping, DIALECT_RAY, &event->base, json, err))
        return false;
    if (!read_payload(source, &reading, err))
        return error_in_member(err, "event_data");
    if (!extra_read(report, json_member(json, "extra"), &reading.status_given, &batch->arena, err))
        return error_in_member(err, "extra");
    if (!read_time(event, report, err))
        return false;
    report->origin = event->polled ? ORIGIN_POLL : ORIGIN_EVENT;
    if (source->kind->keeps == KEEP_HISTORY)
        report->event = event_number(event->event_id, report->state);
    if (source->read && !source->read(&reading, err))
        return error_in_member(err, "event_data");
    return reading.is_empty || inference_read(batch, *report, event->inferred, err);
}

static void write_envelope(Runledger__ExportEvent *event, const struct report *report,
                           size_t position, struct arena *arena)
{
    const char *cluster = value_or(report->values[FIELD_CLUSTER], value_text("")).text;
    uint64_t unique = hash_text(position, report->kind->name);
    unique = hash_text(hash_text(unique, cluster), report->values[FIELD_ID].text);
    unique = hash_bytes(unique, &report->time, sizeof report->time);
    event->event_id = event_id(report->event, unique, arena);
    event->timestamp = report->time / SECOND;
    event->timestamp_ns = report->time % SECOND ? report->time : 0;
    event->cluster = (char *)cluster;
    event->polled = report->origin == ORIGIN_POLL;
}

Runledger__ExportEvent *export_event_write(const struct export_item *item, size_t position,
                                           struct mapping *mapping)
{
    struct arena *arena = mapping->arena;
    const struct report *report = &item->report;
    const struct source *source = source_of_kind(report->kind);
    Runledger__ExportEvent *event = message_new(&runledger__export_event__descriptor, arena);
    event->source_type = source->type;
    event->inferred = inference_write(item, arena);
    write_envelope(event, report, position, arena);

    const struct slot payload = slot_find(&event->base, (field_path){source->payload});
    struct writing writing = {item, event, slot_add_message(payload, arena),
                              fields_to_export(report), mapping};
    if (source_is_ours(source)) {
        field_set_add(&writing.left_over, FIELD_ID);
        field_set_add(&writing.left_over, FIELD_STATUS);
        event->record = extra_write(item, writing.left_over, arena);
        if (source->write)
            source->write(&writing);
        return event;
    }
    bindings_write(source->bindings, report, writing.payload, &writing.left_over, mapping);
    if (source->write)
        source->write(&writing);
    event->extra = extra_write(item, writing.left_over, arena);
    return event;
}
