#include <inttypes.h>

#include "api/proto/mapping.h"
#include "api/proto/struct.h"
#include "common.pb-c.h"
#include "store/base/encoding.h"
#include "store/base/text.h"

static size_t string_size(const char *text, enum json_dialect dialect)
{
    return dialect == DIALECT_UNTRUSTED ? unpacked_string_size(text) : strlen(text);
}

static void write_bytes(enum json_dialect dialect, const ProtobufCBinaryData *bytes, struct jw *out)
{
    buffer_put(jw_raw(out), '"');
    (dialect == DIALECT_OURS ? hex_encode : base64_encode)(out->out, bytes->data, bytes->len);
    buffer_put(out->out, '"');
}

static void write_integer(const ProtobufCFieldDescriptor *field, int64_t number, struct jw *out)
{
    /* A double cannot hold 64 bits, so these travel as strings. */
    if (field->type == PROTOBUF_C_TYPE_UINT64)
        buffer_printf(jw_raw(out), "\"%" PRIu64 "\"", (uint64_t)number);
    else if (field->type == PROTOBUF_C_TYPE_INT64)
        buffer_printf(jw_raw(out), "\"%" PRId64 "\"", number);
    else if (field->type == PROTOBUF_C_TYPE_BOOL)
        jw_bool(out, number);
    else
        jw_int(out, number);
}

static void write_item(struct mapping *mapping, enum json_dialect dialect, struct slot slot,
                       size_t index, struct jw *out)
{
    void *item = slot_item(slot, index);
    switch (slot.field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        message_to_json(mapping, dialect, *(ProtobufCMessage **)item, out);
        break;
    case PROTOBUF_C_TYPE_STRING:
        jw_text(out, *(char **)item, string_size(*(char **)item, dialect));
        break;
    case PROTOBUF_C_TYPE_BYTES:
        write_bytes(dialect, item, out);
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        jw_real(out, *(double *)item);
        break;
    case PROTOBUF_C_TYPE_ENUM:
        jw_string(out, enum_name(mapping, slot.field, (int)item_get_int(slot.field, item)));
        break;
    default:
        write_integer(slot.field, item_get_int(slot.field, item), out);
    }
}

static void write_map(struct mapping *mapping, enum json_dialect dialect, struct slot slot,
                      struct jw *out)
{
    jw_begin_object(out);
    for (size_t i = 0; i < slot_count(slot); i++) {
        ProtobufCMessage *entry = *(ProtobufCMessage **)slot_item(slot, i);
        const struct slot key = {entry, &entry->descriptor->fields[0]};
        void *item = slot_item(key, 0);
        if (key.field->type == PROTOBUF_C_TYPE_STRING)
            jw_sized_key(out, *(char **)item, string_size(*(char **)item, dialect));
        else
            jw_key(out, arena_printf(mapping->arena, "%" PRId64, item_get_int(key.field, item)));
        slot_to_json(mapping, dialect, (struct slot){entry, &entry->descriptor->fields[1]}, out);
    }
    jw_end_object(out);
}

void slot_to_json(struct mapping *mapping, enum json_dialect dialect, struct slot slot,
                  struct jw *out)
{
    if (slot_is_map(slot)) {
        write_map(mapping, dialect, slot, out);
    } else if (slot_is_repeated(slot)) {
        jw_begin_array(out);
        for (size_t i = 0; i < slot_count(slot); i++)
            write_item(mapping, dialect, slot, i, out);
        jw_end_array(out);
    } else if (slot_count(slot)) {
        write_item(mapping, dialect, slot, 0, out);
    } else {
        jw_null(out);
    }
}

/* Text from the wire is not spliced in as it is: what is not JSON becomes a string. */
static void write_embedded_json(enum json_dialect dialect, const char *text, struct jw *out)
{
    if (dialect != DIALECT_UNTRUSTED) {
        buffer_puts(jw_raw(out), text);
        return;
    }
    struct error ignored;
    const size_t size = unpacked_string_size(text);
    json_auto_t *json = json_parse(text, size, JSON_PYTHON_NUMBERS, &ignored);
    if (json)
        jw_tree(out, json);
    else
        jw_text(out, text, size);
}

/* NULL if JSON leaves the field out. */
static const char *json_key(struct slot slot)
{
    const char *name = slot.field->name;
    if (text_starts_with(name, BINARY_FORM_PREFIX)) {
        name += strlen(BINARY_FORM_PREFIX);
        const bool has_exact_form = slot_count(slot_find(slot.message, (field_path){name}));
        return slot_count(slot) && !has_exact_form ? name : NULL;
    }
    /* Our own fields are left out when empty, for the sake of Ray's strict JSON parser. */
    const bool is_rays = slot.field->id < FIRST_OWN_FIELD_NUMBER;
    return slot_count(slot) || (slot_is_repeated(slot) && is_rays) ? name : NULL;
}

void message_to_json(struct mapping *mapping, enum json_dialect dialect,
                     const ProtobufCMessage *message, struct jw *out)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    struct slot slot = {(ProtobufCMessage *)message, descriptor->fields};
    if (descriptor == &runledger__json__descriptor) {
        write_embedded_json(dialect, ((const Runledger__Json *)message)->text, out);
        return;
    }
    if (descriptor == &runledger__struct__descriptor) {
        struct_to_json((const Runledger__Struct *)message, out);
        return;
    }
    if (message_is_transparent(descriptor, dialect)) {
        slot_to_json(mapping, dialect, slot, out);
        return;
    }
    jw_begin_object(out);
    for (; slot.field < descriptor->fields + descriptor->n_fields; slot.field++) {
        const char *key = json_key(slot);
        if (key)
            slot_to_json(mapping, dialect, slot, jw_key(out, key));
    }
    jw_end_object(out);
}
