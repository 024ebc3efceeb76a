#include "api/events/binding.h"

#include <inttypes.h>
#include <math.h>

#include "api/json/field_json.h"
#include "store/base/encoding.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

struct value id_from_bytes(ProtobufCBinaryData bytes, struct arena *arena)
{
    size_t nil_bytes = 0;
    while (nil_bytes < bytes.len && bytes.data[nil_bytes] == 0xFF)
        nil_bytes++;
    if (nil_bytes == bytes.len)
        return value_null();
    struct buffer hex = {arena_alloc(arena, 2 * bytes.len + 1), .capacity = 2 * bytes.len + 1};
    hex_encode(&hex, bytes.data, bytes.len);
    return value_text(hex.data);
}

struct value json_from_text(const char *text, struct arena *arena)
{
    if (!*text || text_equal(text, "null"))
        return value_null();
    struct error ignored;
    json_auto_t *json = json_parse(text, strlen(text), JSON_PYTHON_NUMBERS, &ignored);
    json_auto_t *string = json_is_object(json) ? NULL : json_string_nocheck(text);
    return json_to_text(string ? string : json, arena);
}

struct value message_as_value(const ProtobufCMessage *message, struct mapping *mapping,
                              struct arena *arena)
{
    SCOPED(buffer) text = {0};
    message_to_json(mapping, DIALECT_OURS, message, &(struct jw){&text});
    return value_text_copy(arena, text.data, text.size);
}

static int64_t time_unit(const struct binding *binding)
{
    return binding->flags & IN_MILLISECONDS ? MILLISECOND : 1;
}

static struct value read_structure(struct slot slot, struct mapping *mapping, struct arena *arena)
{
    struct buffer *text = &mapping->scratch;
    text->size = 0;
    slot_to_json(mapping, DIALECT_OURS, slot, &(struct jw){text});
    /* Ray's C++ writes an unset message as an empty one. */
    const bool is_unset = !slot_is_repeated(slot) && text_equal(buffer_text(text), "{}") &&
                          !message_is_transparent(slot.field->descriptor, DIALECT_OURS);
    return is_unset ? value_null() : value_text_copy(arena, text->data, text->size);
}

static struct value read_string(const struct binding *binding, const struct field *field,
                                const char *text, struct arena *arena)
{
    if (field->type == TYPE_JSON)
        return json_from_text(text, arena);
    if (!*text && !(binding->flags & KEEPS_ZERO))
        return value_null();
    return value_text_copy(arena, text, strlen(text));
}

static bool read_number(const struct binding *binding, const struct field *field, int64_t number,
                        struct value *value, struct error *err)
{
    if (number == 0 && field->type != TYPE_BOOL && !(binding->flags & KEEPS_ZERO))
        return true;
    *value = value_int(number);
    return field->type != TYPE_TIME ||
           time_from_units(number, time_unit(binding), &value->integer) ||
           error_invalid(err, ": %" PRId64 " is not a time in %s since 1970", number,
                         time_unit(binding) == 1 ? "nanoseconds" : "milliseconds");
}

static bool read_value(const struct binding *binding, const struct field *field, struct slot slot,
                       struct value *value, struct mapping *mapping, struct arena *arena,
                       struct error *err)
{
    *value = value_null();
    if (!slot.message || (!slot_is_repeated(slot) && !slot_count(slot)))
        return true;
    if (slot_is_repeated(slot) || slot.field->type == PROTOBUF_C_TYPE_MESSAGE) {
        *value = read_structure(slot, mapping, arena);
        return true;
    }
    void *item = slot_item(slot, 0);
    if (slot.field->type == PROTOBUF_C_TYPE_BYTES) {
        *value = id_from_bytes(*(ProtobufCBinaryData *)item, arena);
    } else if (slot.field->type == PROTOBUF_C_TYPE_STRING) {
        *value = read_string(binding, field, *(char **)item, arena);
    } else if (slot.field->type == PROTOBUF_C_TYPE_ENUM) {
        const char *name = enum_name(mapping, slot.field, (int)item_get_int(slot.field, item));
        *value = value_text_copy(arena, name, strlen(name));
    } else if (slot.field->type == PROTOBUF_C_TYPE_DOUBLE) {
        *value = isfinite(*(double *)item) ? value_real(*(double *)item) : value_null();
    } else {
        return read_number(binding, field, item_get_int(slot.field, item), value, err);
    }
    return true;
}

bool status_read(struct report *report, const json_t *json, struct arena *arena, struct error *err)
{
    if (!json_is_string(json) && !json_is_integer(json))
        return state_read(report->kind, json, &report->state, arena, err);
    report->state = kind_state(report->kind, json_string_value(json));
    return true;
}

/* A status that we do not know is none, and so it ends nothing. */
static void take_status(struct report *report)
{
    const struct value name = report->values[FIELD_STATUS];
    if (!value_is_set(name))
        return;
    report->values[FIELD_STATUS] = value_null();
    report->state = kind_state(report->kind, name.text);
    if (!report->state && !strstr(name.text, "_UNSPECIFIED"))
        report->values[FIELD_END_TIME] = value_null();
}

static bool check_id(const struct binding *binding, const struct field *field, struct value value,
                     struct error *err)
{
    if (binding->field == FIELD_ID && !value_is_set(value))
        return error_invalid(err, ": missing, and the record has no other id");
    const bool is_id = binding->field == FIELD_ID || field->flags & IS_LINK;
    return !is_id || value.size <= MAX_ID_SIZE ||
           error_invalid(err, ": longer than the limit of %d bytes for an id", MAX_ID_SIZE);
}

static bool error_at_path(struct error *err, field_path path)
{
    for (size_t i = MAX_PATH_LENGTH; i-- > 0;)
        if (path[i])
            error_in_member(err, path[i]);
    return false;
}

bool bindings_read(struct bindings bindings, const ProtobufCMessage *message, struct report *report,
                   struct mapping *mapping, struct arena *arena, struct error *err)
{
    for (size_t i = 0; i < bindings.count; i++) {
        const struct binding *binding = &bindings.items[i];
        const struct field *field = &report->kind->fields[binding->field];
        struct value *value = &report->values[binding->field];
        if (!read_value(binding, field, slot_find(message, binding->path), value, mapping, arena,
                        err) ||
            !check_id(binding, field, *value, err))
            return error_at_path(err, binding->path);
    }
    take_status(report);
    return true;
}

static bool write_structure(struct slot slot, struct value value, struct mapping *mapping)
{
    if (slot_is_repeated(slot) && value.size == strlen("{}"))
        return true;
    struct error ignored;
    json_auto_t *json = json_parse(value.text, value.size, JSON_STRICT_NUMBERS, &ignored);
    return json && slot_from_json(mapping, DIALECT_OURS, slot, json, &ignored);
}

static char *unquoted(struct value json, struct arena *arena)
{
    struct error ignored;
    json_auto_t *string = json_parse(json.text, json.size, JSON_STRICT_NUMBERS, &ignored);
    return arena_copy(arena, json_string_value(string), json_string_length(string));
}

/* Says whether the message now holds the value exactly. */
static bool write_value(const struct binding *binding, const struct field *field, struct slot slot,
                        struct value value, struct mapping *mapping)
{
    if (slot_is_repeated(slot) || slot.field->type == PROTOBUF_C_TYPE_MESSAGE)
        return write_structure(slot, value, mapping);
    void *item = slot_add(slot, mapping->arena);
    if (slot.field->type == PROTOBUF_C_TYPE_STRING) {
        const bool is_quoted = field->type == TYPE_JSON && value.text[0] == '"';
        *(char **)item = is_quoted ? unquoted(value, mapping->arena) : (char *)value.text;
        return value.size || binding->flags & KEEPS_ZERO;
    }
    if (slot.field->type == PROTOBUF_C_TYPE_BYTES) {
        struct buffer bytes = {arena_alloc(mapping->arena, value.size), .capacity = value.size};
        const bool is_hex = hex_decode(&bytes, value.text, value.size);
        *(ProtobufCBinaryData *)item = (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
        return is_hex && strspn(value.text, "f") < value.size;
    }
    if (slot.field->type == PROTOBUF_C_TYPE_ENUM)
        return item_set_int(slot.field, item, enum_number(mapping, slot.field, value.text));
    const int64_t unit = time_unit(binding);
    const bool zero_reads_back = field->type == TYPE_BOOL || binding->flags & KEEPS_ZERO;
    return item_set_int(slot.field, item, value.integer / unit) && value.integer % unit == 0 &&
           (value.integer || zero_reads_back);
}

static struct value value_of(const struct report *report, field_id field)
{
    return field == FIELD_STATUS ? value_text(report->state ? report->state->name : NULL)
                                 : report->values[field];
}

static bool reads_as_null(const struct binding *binding, const struct field *field,
                          const ProtobufCMessage *message, struct mapping *mapping)
{
    struct value value;
    struct error ignored;
    return read_value(binding, field, slot_find(message, binding->path), &value, mapping,
                      mapping->arena, &ignored) &&
           !value_is_set(value);
}

static void note(field_set *left_over, field_id field, bool exact)
{
    (exact ? field_set_remove : field_set_add)(left_over, field);
}

void bindings_write(struct bindings bindings, const struct report *report,
                    ProtobufCMessage *message, field_set *left_over, struct mapping *mapping)
{
    const struct field *fields = report->kind->fields;
    const struct binding *const end = bindings.items + bindings.count;
    for (const struct binding *binding = bindings.items; binding < end; binding++) {
        const struct value value = value_of(report, binding->field);
        if (!value_is_set(value))
            continue;
        const size_t foreign_names = mapping->foreign_count;
        const bool fits =
            write_value(binding, &fields[binding->field],
                        slot_make(message, binding->path, mapping->arena), value, mapping);
        note(left_over, binding->field, fits && mapping->foreign_count == foreign_names);
    }
    /* Only now is it known which messages exist, and so which zeroes would be read as values. */
    for (const struct binding *binding = bindings.items; binding < end; binding++)
        if (!value_is_set(value_of(report, binding->field)))
            note(left_over, binding->field,
                 reads_as_null(binding, &fields[binding->field], message, mapping));
}
