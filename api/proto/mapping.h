/* Protobuf's JSON mapping, which protobuf-c lacks, for any message of our schema. */
#pragma once

#include "api/json/json.h"
#include "api/proto/message.h"

enum { FIRST_OWN_FIELD_NUMBER = 1000 };

/* A field binary_x is another form of the field x. JSON has only x, from whichever is set. */
#define BINARY_FORM_PREFIX "binary_"

enum json_dialect {
    DIALECT_RAY,       /* as in Ray's files: bytes in base64 */
    DIALECT_OURS,      /* as in our replies: bytes in hex, and resources as a plain map */
    DIALECT_UNTRUSTED, /* Ray's, for writing a message that came from message_unpack() */
};

struct mapping {
    struct arena *arena;
    struct buffer scratch;

    /* Enum names from a newer Ray, which get numbers that no enum uses. */
    const char **foreign_names;
    size_t foreign_count;
};

/* Forgets the foreign names; call it when the arena is reset. */
void mapping_reset(struct mapping *mapping);
void mapping_release(struct mapping *mapping);

/* Unknown keys are skipped, camelCase is accepted, and maps are sorted by key. Strings are copied.
 * An error carries its path, as error_in_member() describes. */
bool message_from_json(struct mapping *mapping, enum json_dialect dialect,
                       ProtobufCMessage *message, const json_t *json, struct error *err);
bool slot_from_json(struct mapping *mapping, enum json_dialect dialect, struct slot slot,
                    const json_t *json, struct error *err);

/* Fields without presence are written even if zero, as Ray does. */
void message_to_json(struct mapping *mapping, enum json_dialect dialect,
                     const ProtobufCMessage *message, struct jw *out);
void slot_to_json(struct mapping *mapping, enum json_dialect dialect, struct slot slot,
                  struct jw *out);

int enum_number(struct mapping *mapping, const ProtobufCFieldDescriptor *field, const char *name);

/* A number with no name is spelt in digits. */
const char *enum_name(struct mapping *mapping, const ProtobufCFieldDescriptor *field, int number);

/* Whether the message is only a shell around its one field in this dialect. */
bool message_is_transparent(const ProtobufCMessageDescriptor *descriptor,
                            enum json_dialect dialect);
