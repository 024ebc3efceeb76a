#include "api/proto/message.h"

#include "store/base/text.h"

/* An empty message takes two bytes on the wire, and a hundred times that in memory. */
enum { MAX_UNPACKED_SIZE = 384 << 20 };

void *message_new(const ProtobufCMessageDescriptor *descriptor, struct arena *arena)
{
    ProtobufCMessage *message = arena_alloc(arena, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

void message_pack(struct buffer *out, const ProtobufCMessage *message)
{
    char *room = buffer_reserve(out, protobuf_c_message_get_packed_size(message));
    out->size += protobuf_c_message_pack(message, (uint8_t *)room);
}

/* protobuf-c keeps no length for a string, so each allocation is preceded by its size. */
static void *allocate_sized(void *arena, size_t size)
{
    if (((const struct arena *)arena)->size + size > MAX_UNPACKED_SIZE)
        return NULL;
    size_t *header = arena_alloc(arena, sizeof *header + size);
    *header = size;
    return header + 1;
}

static void leave_to_arena(void *arena, void *memory)
{
}

void *message_unpack(const ProtobufCMessageDescriptor *descriptor, const char *bytes, size_t size,
                     struct arena *arena)
{
    ProtobufCAllocator allocator = {allocate_sized, leave_to_arena, arena};
    return protobuf_c_message_unpack(descriptor, &allocator, size, (const uint8_t *)bytes);
}

size_t unpacked_string_size(const char *text)
{
    return text == protobuf_c_empty_string ? 0 : ((const size_t *)(const void *)text)[-1] - 1;
}

static struct slot walk(ProtobufCMessage *message, field_path path, struct arena *create_in)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    for (size_t i = 0;; i++) {
        const struct slot slot = {
            message, protobuf_c_message_descriptor_get_field_by_name(descriptor, path[i])};
        if (i + 1 == MAX_PATH_LENGTH || !path[i + 1])
            return slot;
        descriptor = slot.field->descriptor;
        if (slot_count(slot))
            message = *(ProtobufCMessage **)slot_item(slot, 0);
        else
            message = create_in ? slot_add_message(slot, create_in) : NULL;
    }
}

struct slot slot_find(const ProtobufCMessage *message, field_path path)
{
    return walk((ProtobufCMessage *)message, path, NULL);
}

struct slot slot_make(ProtobufCMessage *message, field_path path, struct arena *arena)
{
    return walk(message, path, arena);
}

bool slot_is_repeated(struct slot slot)
{
    return slot.field->label == PROTOBUF_C_LABEL_REPEATED;
}

bool slot_is_map(struct slot slot)
{
    const ProtobufCMessageDescriptor *entry = slot.field->descriptor;
    return slot_is_repeated(slot) && slot.field->type == PROTOBUF_C_TYPE_MESSAGE &&
           entry->n_fields == 2 && text_equal(entry->fields[0].name, "key");
}

static bool is_in_oneof(struct slot slot)
{
    return slot.field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
}

bool slot_has_presence(struct slot slot)
{
    return is_in_oneof(slot) ||
           (slot.field->type == PROTOBUF_C_TYPE_MESSAGE && !slot_is_repeated(slot));
}

static void *member(struct slot slot)
{
    return (char *)slot.message + slot.field->offset;
}

/* A repeated field's count, or a oneof's case. */
static void *quantifier(struct slot slot)
{
    return (char *)slot.message + slot.field->quantifier_offset;
}

size_t slot_count(struct slot slot)
{
    if (!slot.message)
        return 0;
    if (slot_is_repeated(slot))
        return *(size_t *)quantifier(slot);
    if (is_in_oneof(slot))
        return *(uint32_t *)quantifier(slot) == slot.field->id;
    return slot.field->type != PROTOBUF_C_TYPE_MESSAGE || *(void **)member(slot);
}

static size_t item_size(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(int64_t);
    default:
        return sizeof(int32_t);
    }
}

void *slot_item(struct slot slot, size_t index)
{
    return slot_is_repeated(slot) ? *(char **)member(slot) + index * item_size(slot.field)
                                  : member(slot);
}

void *slot_add(struct slot slot, struct arena *arena)
{
    if (is_in_oneof(slot))
        *(uint32_t *)quantifier(slot) = slot.field->id;
    if (!slot_is_repeated(slot))
        return member(slot);
    void **items = member(slot);
    size_t *count = quantifier(slot);
    *items = arena_extend(arena, *items, *count, item_size(slot.field));
    return slot_item(slot, (*count)++);
}

void *slot_add_message(struct slot slot, struct arena *arena)
{
    return *(void **)slot_add(slot, arena) = message_new(slot.field->descriptor, arena);
}

int64_t item_get_int(const ProtobufCFieldDescriptor *field, const void *item)
{
    if (item_size(field) == sizeof(int64_t))
        return *(const int64_t *)item;
    return field->type == PROTOBUF_C_TYPE_UINT32 ? (int64_t)(*(const uint32_t *)item)
                                                 : (int64_t)(*(const int32_t *)item);
}

bool item_set_int(const ProtobufCFieldDescriptor *field, void *item, int64_t number)
{
    if (item_size(field) == sizeof(int64_t))
        *(int64_t *)item = number;
    else
        *(uint32_t *)item = (uint32_t)number;
    return item_get_int(field, item) == number &&
           (number >= 0 || field->type != PROTOBUF_C_TYPE_UINT64);
}
