#include "api/events/envelope.h"

#include <inttypes.h>

#include "store/base/encoding.h"
#include "store/base/hash.h"
#include "store/base/text.h"

#define OWN_ID_PREFIX "rl"
enum { NUMBER_DIGITS = 8, OWN_ID_DIGITS = NUMBER_DIGITS + 16 };

void envelope_to_json(struct mapping *mapping, enum json_dialect dialect,
                      const Runledger__ExportEvent *event, struct buffer *out)
{
    const ProtobufCMessageDescriptor *descriptor = event->base.descriptor;
    struct jw json = {out};
    jw_begin_object(&json);
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const struct slot slot = {(ProtobufCMessage *)&event->base, &descriptor->fields[i]};
        const char *name = slot.field->name;
        const bool is_blank = (text_equal(name, "timestamp_ns") && !event->timestamp_ns) ||
                              (text_equal(name, "cluster") && !*event->cluster) ||
                              (text_equal(name, "polled") && !event->polled);
        if (slot.field->id == event->event_data_case)
            slot_to_json(mapping, dialect, slot, jw_key(&json, "event_data"));
        else if (text_equal(name, "timestamp"))
            jw_int(jw_key(&json, name), event->timestamp);
        else if (slot_count(slot) && !is_blank)
            slot_to_json(mapping, dialect, slot, jw_key(&json, name));
    }
    jw_end_object(&json);
}

void envelope_write(struct mapping *mapping, enum event_format format,
                    const Runledger__ExportEvent *event, struct buffer *out)
{
    if (format == FORMAT_PROTOBUF) {
        varint_put(out, protobuf_c_message_get_packed_size(&event->base));
        message_pack(out, &event->base);
    } else {
        envelope_to_json(mapping, DIALECT_RAY, event, out);
        buffer_put(out, '\n');
    }
}

uint32_t event_number(const char *event_id, const struct state *state)
{
    const size_t prefix = strlen(OWN_ID_PREFIX);
    if (strlen(event_id) != prefix + OWN_ID_DIGITS || !text_starts_with(event_id, OWN_ID_PREFIX) ||
        !hex_is_valid(event_id + prefix, OWN_ID_DIGITS))
        /* With the state in it, a number pairs an attempt with its workers even if ids are absent.
         */
        return (uint32_t)hash_text(hash_text(0, event_id), state ? state->name : "");
    uint32_t number;
    hex_to_number(event_id + prefix, NUMBER_DIGITS, &number);
    return number;
}

char *event_id(uint32_t number, uint64_t unique, struct arena *arena)
{
    return arena_printf(arena, OWN_ID_PREFIX "%08" PRIx32 "%016" PRIx64, number, unique);
}
