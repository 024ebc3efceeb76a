/* Any protobuf-c message, read and built through its descriptor, in an arena. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "store/base/arena.h"
#include "store/base/buffer.h"

/* One field of one message. `message` is NULL if a message on the way to it is absent. */
struct slot {
    ProtobufCMessage *message;
    const ProtobufCFieldDescriptor *field;
};

enum { MAX_PATH_LENGTH = 3 };

/* Field names, from a message inwards. */
typedef const char *const field_path[MAX_PATH_LENGTH];

void *message_new(const ProtobufCMessageDescriptor *descriptor, struct arena *arena);
void message_pack(struct buffer *out, const ProtobufCMessage *message);

/* NULL if the bytes are not such a message. Our schema has no recursion, so depth is bounded. */
void *message_unpack(const ProtobufCMessageDescriptor *descriptor, const char *bytes, size_t size,
                     struct arena *arena);

/* The length of a string that message_unpack() made, counting what follows a NUL in it. */
size_t unpacked_string_size(const char *text);

struct slot slot_find(const ProtobufCMessage *message, field_path path);

/* As slot_find(), creating the messages on the way. */
struct slot slot_make(ProtobufCMessage *message, field_path path, struct arena *arena);

bool slot_is_repeated(struct slot slot);
bool slot_is_map(struct slot slot);

/* Whether unset differs from zero. */
bool slot_has_presence(struct slot slot);

/* A field without presence always has one item. */
size_t slot_count(struct slot slot);
void *slot_item(struct slot slot, size_t index);

/* Marks the field as set, or lengthens it, and gives the item to fill. */
void *slot_add(struct slot slot, struct arena *arena);

/* Adds an empty message and gives it. */
void *slot_add_message(struct slot slot, struct arena *arena);

/* For integers, enums and bools. A uint64 past INT64_MAX reads as negative, and setting a number
 * that does not fit fails. */
int64_t item_get_int(const ProtobufCFieldDescriptor *field, const void *item);
bool item_set_int(const ProtobufCFieldDescriptor *field, void *item, int64_t number);
