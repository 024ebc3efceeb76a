/* An ExportEvent in its two encodings. */
#pragma once

#include "api/events/framer.h"
#include "api/events/source.h"

/* As in Ray's files: the payload is under "event_data", and the timestamp is a number. */
void envelope_to_json(struct mapping *mapping, enum json_dialect dialect,
                      const Runledger__ExportEvent *event, struct buffer *out);

/* Appends a line, or a message with its length before it. */
void envelope_write(struct mapping *mapping, enum event_format format,
                    const Runledger__ExportEvent *event, struct buffer *out);

/* Our exported ids carry a report's `event`, so that importing them again is a repeat. */
uint32_t event_number(const char *event_id, const struct state *state);
char *event_id(uint32_t number, uint64_t unique, struct arena *arena);
