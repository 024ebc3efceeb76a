/* Whatever unpacks as an event can be written as JSON, and what is read from that JSON survives
 * being packed and unpacked. */
#include "tests/fuzz/fuzz.h"

#include "api/events/envelope.h"

static const ProtobufCMessageDescriptor *const type = &runledger__export_event__descriptor;

static json_t *to_json(struct mapping *mapping, enum json_dialect dialect, const void *message)
{
    SCOPED(buffer) text = {0};
    struct error err;
    message_to_json(mapping, dialect, message, &(struct jw){&text});
    json_t *json = json_parse(text.data, text.size, JSON_STRICT_NUMBERS, &err);
    if (!json)
        assert_contains(err.message, "nests deeper");
    return json;
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    SCOPED(mapping) mapping = {arena};
    const void *given = message_unpack(type, data, size, arena);
    json_auto_t *json = given ? to_json(&mapping, DIALECT_UNTRUSTED, given) : NULL;
    ProtobufCMessage *read = message_new(type, arena);
    struct error err;
    if (!json || !message_from_json(&mapping, DIALECT_RAY, read, json, &err))
        return;

    SCOPED(buffer) packed = {0};
    message_pack(&packed, read);
    const void *unpacked = message_unpack(type, packed.data, packed.size, arena);
    assert_non_null(unpacked);
    json_auto_t *before = to_json(&mapping, DIALECT_RAY, read);
    json_auto_t *after = to_json(&mapping, DIALECT_UNTRUSTED, unpacked);
    assert_string_equal(json_to_text(before, arena).text, json_to_text(after, arena).text);
}
