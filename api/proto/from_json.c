#include <math.h>
#include <stdlib.h>

#include "api/proto/mapping.h"
#include "api/proto/struct.h"
#include "common.pb-c.h"
#include "store/base/encoding.h"
#include "store/base/text.h"

static bool read_double(const json_t *json, double *number, struct error *err)
{
    const char *text = json_string_value(json);
    *number = json_number_value(json);
    if (text && text_equal(text, "NaN"))
        *number = NAN;
    else if (text && text_equal(text + (text[0] == '-'), "Infinity"))
        *number = text[0] == '-' ? -INFINITY : INFINITY;
    else if (text ? !text_to_real(text, number) : !json_is_number(json))
        return json_mismatch(json, "a number", err);
    return true;
}

static bool read_bytes(struct mapping *mapping, enum json_dialect dialect, const json_t *json,
                       ProtobufCBinaryData *bytes, struct error *err)
{
    struct buffer *decoded = &mapping->scratch;
    decoded->size = 0;
    const bool ours = dialect == DIALECT_OURS;
    if (!json_is_string(json) || !(ours ? hex_decode : base64_decode)(
                                     decoded, json_string_value(json), json_string_length(json)))
        return json_mismatch(json, ours ? "hex" : "base64", err);
    bytes->data = (uint8_t *)arena_copy(mapping->arena, decoded->data, decoded->size);
    bytes->len = decoded->size;
    return true;
}

static bool read_integer(struct mapping *mapping, const ProtobufCFieldDescriptor *field, void *item,
                         const json_t *json, struct error *err)
{
    int64_t number;
    if (field->type == PROTOBUF_C_TYPE_ENUM && json_is_string(json))
        number = enum_number(mapping, field, json_string_value(json));
    else if (!json_to_int(json, &number))
        return json_mismatch(json, "an integer of at most 64 bits", err);
    return item_set_int(field, item, number) || json_mismatch(json, "an integer in range", err);
}

static bool add_item(struct mapping *mapping, enum json_dialect dialect, struct slot slot,
                     const json_t *json, struct error *err)
{
    struct arena *arena = mapping->arena;
    if (slot.field->type == PROTOBUF_C_TYPE_MESSAGE)
        return message_from_json(mapping, dialect, slot_add_message(slot, arena), json, err);

    void *item = slot_add(slot, arena);
    switch (slot.field->type) {
    case PROTOBUF_C_TYPE_STRING:
        *(char **)item = arena_copy(arena, json_string_value(json), json_string_length(json));
        return json_is_string(json) || json_mismatch(json, "a string", err);
    case PROTOBUF_C_TYPE_BOOL:
        item_set_int(slot.field, item, json_is_true(json));
        return json_is_boolean(json) || json_mismatch(json, "true or false", err);
    case PROTOBUF_C_TYPE_BYTES:
        return read_bytes(mapping, dialect, json, item, err);
    case PROTOBUF_C_TYPE_DOUBLE:
        return read_double(json, item, err);
    default:
        return read_integer(mapping, slot.field, item, json, err);
    }
}

static struct slot entry_part(ProtobufCMessage *entry, size_t part)
{
    return (struct slot){entry, &entry->descriptor->fields[part]};
}

static int by_key(const void *left, const void *right)
{
    const struct slot a = entry_part(*(ProtobufCMessage *const *)left, 0);
    const struct slot b = entry_part(*(ProtobufCMessage *const *)right, 0);
    if (a.field->type == PROTOBUF_C_TYPE_STRING)
        return strcmp(*(char **)slot_item(a, 0), *(char **)slot_item(b, 0));
    const int64_t x = item_get_int(a.field, slot_item(a, 0));
    const int64_t y = item_get_int(b.field, slot_item(b, 0));
    return (x > y) - (x < y);
}

static bool set_key(struct slot slot, const char *key, struct arena *arena, struct error *err)
{
    int64_t number;
    if (slot.field->type == PROTOBUF_C_TYPE_STRING)
        *(char **)slot_add(slot, arena) = arena_string(arena, key);
    else if (!text_to_int(key, &number) || !item_set_int(slot.field, slot_add(slot, arena), number))
        return error_invalid(err, ": expected an integer as the key");
    return true;
}

static bool read_map(struct mapping *mapping, enum json_dialect dialect, struct slot slot,
                     const json_t *json, struct error *err)
{
    if (!json_is_object(json))
        return json_mismatch(json, "an object", err);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)json, key, value) {
        ProtobufCMessage *entry = slot_add_message(slot, mapping->arena);
        if (!set_key(entry_part(entry, 0), key, mapping->arena, err) ||
            !slot_from_json(mapping, dialect, entry_part(entry, 1), value, err))
            return error_in_member(err, key);
    }
    if (slot_count(slot) > 1)
        qsort(slot_item(slot, 0), slot_count(slot), sizeof(ProtobufCMessage *), by_key);
    return true;
}

bool slot_from_json(struct mapping *mapping, enum json_dialect dialect, struct slot slot,
                    const json_t *json, struct error *err)
{
    if (json_is_null(json))
        return true;
    if (slot_is_map(slot))
        return read_map(mapping, dialect, slot, json, err);
    if (!slot_is_repeated(slot))
        return add_item(mapping, dialect, slot, json, err);
    if (!json_is_array(json))
        return json_mismatch(json, "a list", err);
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!add_item(mapping, dialect, slot, json_array_get(json, i), err))
            return error_in_item(err, i);
    return true;
}

static const ProtobufCFieldDescriptor *
find_field(struct mapping *mapping, const ProtobufCMessageDescriptor *descriptor, const char *key)
{
    mapping->scratch.size = 0;
    char *name = buffer_reserve(&mapping->scratch, 2 * strlen(key) + 1), *next = name;
    for (; *key; key++) {
        const bool is_capital = *key >= 'A' && *key <= 'Z';
        if (is_capital)
            *next++ = '_';
        *next++ = (char)(is_capital ? *key | 0x20 : *key);
    }
    *next = '\0';
    return protobuf_c_message_descriptor_get_field_by_name(descriptor, name);
}

bool message_from_json(struct mapping *mapping, enum json_dialect dialect,
                       ProtobufCMessage *message, const json_t *json, struct error *err)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    if (descriptor == &runledger__json__descriptor) {
        ((Runledger__Json *)message)->text = (char *)json_to_text(json, mapping->arena).text;
        return true;
    }
    if (message_is_transparent(descriptor, dialect))
        return slot_from_json(mapping, dialect, entry_part(message, 0), json, err);
    if (!json_is_object(json))
        return json_mismatch(json, "an object", err);
    if (descriptor == &runledger__struct__descriptor) {
        struct_from_json((Runledger__Struct *)message, json, mapping->arena);
        return true;
    }

    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)json, key, value) {
        const struct slot slot = {message, find_field(mapping, descriptor, key)};
        if (slot.field && !slot_from_json(mapping, dialect, slot, value, err))
            return error_in_member(err, key);
    }
    return true;
}
