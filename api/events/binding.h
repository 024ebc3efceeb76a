/* Which field of one of Ray's messages is which field of a kind. One table serves both directions.
 */
#pragma once

#include "api/proto/mapping.h"
#include "store/model/field_set.h"
#include "store/model/report.h"

enum binding_flag {
    IN_MILLISECONDS = 1 << 0, /* a time; otherwise times are in nanoseconds */
    KEEPS_ZERO = 1 << 1,      /* 0 or "" is a value; otherwise it means that Ray does not know */
};

struct binding {
    field_id field;
    field_path path;
    unsigned flags;
};

struct bindings {
    const struct binding *items;
    size_t count;
};

/* Fills the report from the message, copying into `arena`. */
bool bindings_read(struct bindings bindings, const ProtobufCMessage *message, struct report *report,
                   struct mapping *mapping, struct arena *arena, struct error *err);

/* Fills the message from the report. Adds to `left_over` the bound fields that would not read back
 * the same, and removes the others. The message borrows the report's text. */
void bindings_write(struct bindings bindings, const struct report *report,
                    ProtobufCMessage *message, field_set *left_over, struct mapping *mapping);

/* Sets the report's state from a name. A name or number that we do not know says nothing. */
bool status_read(struct report *report, const json_t *json, struct arena *arena, struct error *err);

/* Null for Ray's three ways to say "no id": absent, empty, or all bits set. */
struct value id_from_bytes(ProtobufCBinaryData bytes, struct arena *arena);

/* A message as a TYPE_JSON value. */
struct value message_as_value(const ProtobufCMessage *message, struct mapping *mapping,
                              struct arena *arena);

/* JSON in a string as a TYPE_JSON value. What does not parse stays a string. */
struct value json_from_text(const char *text, struct arena *arena);
