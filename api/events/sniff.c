#include "api/events/sniff.h"

#include "api/events/framer.h"
#include "store/base/encoding.h"

/* The start of a file is at least this many lines or events, and this many bytes. */
enum { START_FRAMES = 16, START_SIZE = 64 << 10, MAX_MARK_SIZE = 64 };

static bool has(const char *bytes, size_t size, const char *text)
{
    return memmem(bytes, size, text, strlen(text));
}

/* Ray's logs folder also has events in other formats, which have none of these. */
static bool has_marks(const char *bytes, size_t size)
{
    return has(bytes, size, "event_data\"") || has(bytes, size, "\"sessionName\"") ||
           (has(bytes, size, "\"event_type\"") && has(bytes, size, "\"session_name\"")) ||
           ((has(bytes, size, "\"eventType\"") || has(bytes, size, "\"event_type\"")) &&
            has(bytes, size, "_EVENT\""));
}

/* The framer takes more for protobuf, which is too little to go by among binary files. */
static bool starts_with_event_id(const struct stream *stream)
{
    struct scanner in = {stream->next, stream->next + stream->available};
    varint_scan(&in);
    return varint_scan(&in) == '\n';
}

/* A large binary file may have no line break, and would be read to its end. */
static bool may_be_json(struct stream *stream)
{
    stream_fill(stream, START_SIZE);
    return stream->available && (!memchr(stream->next, '\0', stream->available) ||
                                 has_marks(stream->next, stream->available));
}

enum sniffed sniff_start(struct stream *stream)
{
    struct framer framer = framer_start(stream);
    if (framer.format == FORMAT_PROTOBUF)
        return starts_with_event_id(stream) ? SNIFFED_EVENTS : SNIFFED_OTHER;
    if (!may_be_json(stream))
        return SNIFFED_OTHER;

    size_t events = 0, texts = 0, size = 0;
    struct frame frame;
    for (size_t i = 0; (i < START_FRAMES || size < START_SIZE) && framer_next(&framer, &frame);
         i++) {
        if (frame.problem && !frame.size && !i)
            return SNIFFED_TOO_LARGE;
        const bool is_object = frame.size && frame.bytes[0] == '{';
        events += is_object && has_marks(frame.bytes, frame.size);
        texts += !is_object;
        if (events && events >= texts)
            return SNIFFED_EVENTS;
        size += frame.size ? frame.size : START_SIZE;
    }
    return events ? SNIFFED_STRAY_EVENTS : SNIFFED_OTHER;
}

bool sniff_anywhere(struct stream *stream)
{
    for (;;) {
        const bool has_more = stream_fill(stream, START_SIZE);
        if (stream->available && has_marks(stream->next, stream->available))
            return true;
        if (!has_more)
            return false;
        stream_skip(stream, stream->available - MAX_MARK_SIZE);
    }
}

const char *sniff_packing(struct stream *stream)
{
#define MARK(bytes) bytes, sizeof(bytes) - 1
    static const struct {
        const char *format;
        size_t offset;
        const char *mark;
        size_t size;
    } formats[] = {
        {"tar", 256, MARK("\0ustar")},         {"zip", 0, MARK("PK\3\4")},
        {"zstd", 0, MARK("\x28\xB5\x2F\xFD")}, {"xz", 0, MARK("\3757zXZ\0")},
        {"bzip2", 4, MARK("1AY&SY")},
    };
#undef MARK
    for (size_t i = 0; i < COUNT(formats); i++)
        if (stream_fill(stream, formats[i].offset + formats[i].size) &&
            memcmp(stream->next + formats[i].offset, formats[i].mark, formats[i].size) == 0)
            return formats[i].format;
    return NULL;
}
