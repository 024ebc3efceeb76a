/* Cuts a stream into events without parsing them, so that a bad one never costs its neighbours.
 * It takes JSON Lines, arrays, pretty-printed JSON, any mix of those, or length-prefixed protobuf.
 */
#pragma once

#include "api/events/stream.h"

/* An attempt is one event. With 16,384 workers, it has room for 4 KiB and 180 values of each. */
enum { MAX_EVENT_SIZE = 64 << 20, MAX_EVENT_VALUES = 3000000 };
#define EVENT_TOO_LARGE "the event is larger than the limit of 64 MiB"
#define EVENT_TOO_DENSE "the event has more than the limit of 3,000,000 values"

/* Parsed, a value takes up to a hundred times its text, so size alone is too loose a bound. */
bool has_too_many_values(const char *json, size_t size);

enum event_format { FORMAT_JSON, FORMAT_PROTOBUF };

struct frame {
    enum event_format format;
    const char *bytes; /* good until the next frame; none if it was too large */
    size_t size;
    int64_t line;        /* where it starts; for protobuf, its position */
    const char *problem; /* NULL if it looks whole */
};

struct framer {
    struct stream *stream;
    enum event_format format;
    int64_t line;
    bool in_array;
    size_t last_size; /* of the frame that was handed out, and is yet to be skipped */
};

struct framer framer_start(struct stream *stream);

/* False at the end. The stream's error tells whether that came early. */
bool framer_next(struct framer *framer, struct frame *frame);
