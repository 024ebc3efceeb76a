#include "api/proto/struct.h"

#include <endian.h>

#include "store/base/encoding.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };
#define TAG(number, wire_type) ((number) << 3 | (wire_type))

enum tag {
    TAG_ITEM = TAG(1, WIRE_BYTES), /* of a Struct or a ListValue */
    TAG_KEY = TAG(1, WIRE_BYTES),
    TAG_VALUE = TAG(2, WIRE_BYTES),

    /* A Value has one of these. */
    TAG_NULL = TAG(1, WIRE_VARINT),
    TAG_NUMBER = TAG(2, WIRE_FIXED64),
    TAG_STRING = TAG(3, WIRE_BYTES),
    TAG_BOOL = TAG(4, WIRE_VARINT),
    TAG_STRUCT = TAG(5, WIRE_BYTES),
    TAG_LIST = TAG(6, WIRE_BYTES),
};

struct wire_field {
    uint64_t tag, varint;
    struct scanner bytes;
};

static bool next_field(struct scanner *in, struct wire_field *field)
{
    if (in->next == in->end)
        return false;
    *field = (struct wire_field){varint_scan(in)};
    const uint64_t type = field->tag & 7;
    if (type == WIRE_VARINT || type == WIRE_BYTES)
        field->varint = varint_scan(in);
    const uint64_t size = type == WIRE_BYTES     ? field->varint
                          : type == WIRE_FIXED64 ? sizeof(uint64_t)
                          : type == WIRE_FIXED32 ? sizeof(uint32_t)
                                                 : 0;
    field->bytes.next = bytes_scan(in, size);
    field->bytes.end = in->next;
    return !in->failed;
}

static size_t size_of(struct scanner bytes)
{
    return (size_t)(bytes.end - bytes.next);
}

static void write_value(struct scanner value, int depth, struct jw *out);

static void write_entry(struct scanner entry, int depth, struct jw *out)
{
    struct scanner key = {entry.next, entry.next}, value = key;
    for (struct wire_field field; next_field(&entry, &field);) {
        key = field.tag == TAG_KEY ? field.bytes : key;
        value = field.tag == TAG_VALUE ? field.bytes : value;
    }
    write_value(value, depth, jw_sized_key(out, key.next, size_of(key)));
}

static void write_container(struct wire_field container, int depth, struct jw *out)
{
    const bool is_list = container.tag == TAG_LIST;
    (is_list ? jw_begin_array : jw_begin_object)(out);
    for (struct wire_field item; next_field(&container.bytes, &item);)
        if (item.tag == TAG_ITEM)
            (is_list ? write_value : write_entry)(item.bytes, depth + 1, out);
    (is_list ? jw_end_array : jw_end_object)(out);
}

union double_bits {
    double number;
    uint64_t bits;
};

static void write_value(struct scanner value, int depth, struct jw *out)
{
    struct wire_field field;
    const uint64_t tag = next_field(&value, &field) ? field.tag : TAG_NULL;
    if (tag == TAG_NUMBER) {
        uint64_t bits;
        memcpy(&bits, field.bytes.next, sizeof bits);
        jw_real(out, (union double_bits){.bits = le64toh(bits)}.number);
    } else if (tag == TAG_STRING) {
        jw_text(out, field.bytes.next, size_of(field.bytes));
    } else if (tag == TAG_BOOL) {
        jw_bool(out, field.varint);
    } else if ((tag == TAG_STRUCT || tag == TAG_LIST) && depth < JSON_MAX_DEPTH) {
        write_container(field, depth, out);
    } else {
        jw_null(out);
    }
}

void struct_to_json(const Runledger__Struct *message, struct jw *out)
{
    jw_begin_object(out);
    for (size_t i = 0; i < message->n_fields; i++) {
        const char *entry = (const char *)message->fields[i].data;
        if (message->fields[i].len)
            write_entry((struct scanner){entry, entry + message->fields[i].len}, 1, out);
    }
    jw_end_object(out);
}

static void put_bytes(struct buffer *out, enum tag tag, const char *bytes, size_t size)
{
    varint_put(out, tag);
    varint_put(out, size);
    buffer_append(out, bytes, size);
}

static void put_value(struct buffer *out, enum tag tag, const json_t *json);

static void put_entry(struct buffer *out, const char *key, const json_t *value)
{
    put_bytes(out, TAG_KEY, key, strlen(key));
    put_value(out, TAG_VALUE, value);
}

static void put_container(struct buffer *out, const json_t *json)
{
    SCOPED(buffer) items = {0};
    for (size_t i = 0; i < json_array_size(json); i++)
        put_value(&items, TAG_ITEM, json_array_get(json, i));
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)json, key, value) {
        SCOPED(buffer) entry = {0};
        put_entry(&entry, key, value);
        put_bytes(&items, TAG_ITEM, entry.data, entry.size);
    }
    put_bytes(out, json_is_array(json) ? TAG_LIST : TAG_STRUCT, items.data, items.size);
}

static void put_value(struct buffer *out, enum tag tag, const json_t *json)
{
    SCOPED(buffer) value = {0};
    if (json_is_number(json)) {
        const uint64_t bits = htole64((union double_bits){json_number_value(json)}.bits);
        varint_put(&value, TAG_NUMBER);
        buffer_append(&value, &bits, sizeof bits);
    } else if (json_is_string(json)) {
        put_bytes(&value, TAG_STRING, json_string_value(json), json_string_length(json));
    } else if (json_is_array(json) || json_is_object(json)) {
        put_container(&value, json);
    } else {
        varint_put(&value, json_is_boolean(json) ? TAG_BOOL : TAG_NULL);
        varint_put(&value, json_is_true(json));
    }
    put_bytes(out, tag, value.data, value.size);
}

void struct_from_json(Runledger__Struct *message, const json_t *object, struct arena *arena)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        SCOPED(buffer) entry = {0};
        put_entry(&entry, key, value);
        ARENA_PUSH(arena, message->fields, message->n_fields) =
            (ProtobufCBinaryData){entry.size, (uint8_t *)arena_copy(arena, entry.data, entry.size)};
    }
}
