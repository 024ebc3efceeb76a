#include "api/events/framer.h"

#include "store/base/encoding.h"
#include "store/base/json_writer.h"

#define CUT_OFF "the event is cut off before its end"

enum { END = -1, EVENT_ID_TAG = 0x0A, SOURCE_TYPE_TAG = 0x10, TIMESTAMP_TAG = 0x18 };

/* After its length and id, an event has its type or time. JSON never holds those tags' bytes. */
static bool looks_like_protobuf(struct stream *stream)
{
    stream_fill(stream, KIB(1));
    if (!stream->available)
        return false;
    struct scanner in = {stream->next, stream->next + stream->available};
    varint_scan(&in);
    uint64_t tag = varint_scan(&in);
    if (tag == EVENT_ID_TAG) {
        bytes_scan(&in, varint_scan(&in));
        tag = varint_scan(&in);
    }
    return !in.failed && (tag == SOURCE_TYPE_TAG || tag == TIMESTAMP_TAG);
}

struct framer framer_start(struct stream *stream)
{
    return (struct framer){stream, looks_like_protobuf(stream) ? FORMAT_PROTOBUF : FORMAT_JSON, 1};
}

static void discard(struct stream *stream, uint64_t size)
{
    while (size && stream_fill(stream, 1)) {
        const size_t step = MIN(size, stream->available);
        stream_skip(stream, step);
        size -= step;
    }
}

static bool next_message(struct framer *framer, struct frame *frame)
{
    struct stream *stream = framer->stream;
    if (!stream_fill(stream, VARINT_MAX_SIZE) && !stream->available)
        return false;
    frame->line = framer->line++;
    struct scanner in = {stream->next, stream->next + stream->available};
    const uint64_t size = varint_scan(&in);
    stream_skip(stream, (size_t)(in.next - stream->next));

    if (in.failed || size > MAX_EVENT_SIZE) {
        frame->problem = in.failed ? CUT_OFF : EVENT_TOO_LARGE;
        discard(stream, in.failed ? UINT64_MAX : size);
        return true;
    }
    frame->problem = stream_fill(stream, size) ? NULL : CUT_OFF;
    frame->bytes = stream->next;
    frame->size = framer->last_size = MIN(size, stream->available);
    return true;
}

bool has_too_many_values(const char *json, size_t size)
{
    if (size <= MAX_EVENT_VALUES)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        count += json[i] == ',' || json[i] == '{' || json[i] == '[';
        if (json[i] == '"')
            for (i++; i < size && json[i] != '"'; i++)
                i += json[i] == '\\';
    }
    return count > MAX_EVENT_VALUES;
}

/* How far one JSON event has been read. */
struct scan {
    struct framer *framer;
    size_t at;
    bool too_large; /* and so its bytes are dropped as they are passed */
    int64_t depth;
    bool in_string;
    char last_token;
    bool unindented; /* printed a member to a line, each at the margin */
};

static int peek(struct scan *scan, size_t ahead)
{
    struct stream *stream = scan->framer->stream;
    if (scan->at + ahead >= stream->available) {
        if (scan->at > MAX_EVENT_SIZE) {
            scan->too_large = true;
            stream_skip(stream, scan->at);
            scan->at = 0;
        }
        if (!stream_fill(stream, scan->at + ahead + 1))
            return END;
    }
    return (unsigned char)stream->next[scan->at + ahead];
}

static bool is_one_of(int c, const char *choices)
{
    return c > 0 && strchr(choices, c);
}

/* At a line break inside an event: does the next line go on with it, or was it cut off? */
static bool next_line_continues(struct scan *scan)
{
    if (scan->in_string)
        return false;
    size_t indent = 0;
    while (indent < KIB(1) && is_one_of(peek(scan, 1 + indent), " \t"))
        indent++;
    const int first = peek(scan, 1 + indent);
    scan->unindented |= !indent && first == '"' && scan->last_token == '{' && scan->depth == 1;
    if (first == '{' && !is_one_of(scan->last_token, "[,:"))
        return false;
    return indent || scan->unindented || is_one_of(first, "\"}],\r\n");
}

static inline void note_byte(struct scan *scan, char c)
{
    if (scan->in_string) {
        scan->in_string = c != '"';
    } else if (c > ' ') {
        scan->last_token = c;
        scan->in_string = c == '"';
        scan->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    }
}

static void scan_byte(struct scan *scan, char c)
{
    if (scan->in_string && c == '\\' && peek(scan, 1) != '\n' && peek(scan, 1) != END)
        scan->at++;
    note_byte(scan, c);
    scan->at++;
}

/* As scan_byte(), for as long as no byte needs a look at the next, or ends the object. */
static void scan_buffered(struct scan *scan)
{
    const struct stream *stream = scan->framer->stream;
    const char *at = stream->next + scan->at, *end = stream->next + stream->available;
    for (; scan->depth > 0; at++) {
        if (scan->in_string)
            at += json_count_plain(at, (size_t)(end - at));
        if (at == end || *at == '\\' || *at == '\n' ||
            (scan->depth == 1 && (*at == '}' || *at == ']')))
            break;
        note_byte(scan, *at);
    }
    scan->at = (size_t)(at - stream->next);
}

/* Says whether the object was whole. */
static bool scan_object(struct scan *scan)
{
    do {
        scan_buffered(scan);
        const int c = peek(scan, 0);
        if (c == END || (c == '\n' && !next_line_continues(scan)))
            return false;
        scan->framer->line += c == '\n';
        scan_byte(scan, (char)c);
    } while (scan->depth > 0);
    return true;
}

/* Anything else runs to the end of its line or, in an array, of its item. */
static void scan_other(struct scan *scan)
{
    for (int c; (c = peek(scan, 0)) != END && c != '\n'; scan_byte(scan, (char)c))
        if (scan->framer->in_array && !scan->in_string && scan->depth <= 0 && is_one_of(c, ",]"))
            return;
}

/* A stray line of a log, such as `[INFO] started`, opens no array. */
static bool is_log_line(struct framer *framer)
{
    if (framer->in_array)
        return false;
    struct scan scan = {framer};
    while (scan.at < KIB(1) && !is_one_of(peek(&scan, 0), "]{\n"))
        scan.at++;
    if (scan.at < 2 || peek(&scan, 0) != ']')
        return false;
    do
        scan.at++;
    while (scan.at < KIB(2) && is_one_of(peek(&scan, 0), " \t\r"));
    return !is_one_of(peek(&scan, 0), "{\n") && peek(&scan, 0) != END;
}

/* Skips what may stand between events, and gives the byte after it. */
static int skip_filler(struct framer *framer)
{
    struct stream *stream = framer->stream;
    for (; stream_fill(stream, 1); stream_skip(stream, 1)) {
        const unsigned char c = (unsigned char)*stream->next;
        framer->line += c == '\n';
        if ((c == '[' && !is_log_line(framer)) || (c == ']' && framer->in_array))
            framer->in_array = c == '[';
        else if (c == 0xEF && stream_fill(stream, 3) &&
                 memcmp(stream->next, "\xEF\xBB\xBF", 3) == 0)
            stream_skip(stream, 2); /* files with byte order marks, joined */
        else if (c > ' ' && c != ',')
            return c;
    }
    return END;
}

static bool next_json(struct framer *framer, struct frame *frame)
{
    const int first = skip_filler(framer);
    frame->line = framer->line;
    if (first == END) {
        frame->problem = framer->in_array ? "the array is cut off before its closing ]" : NULL;
        framer->in_array = false;
        return frame->problem;
    }

    struct scan scan = {framer};
    if (first != '{') {
        scan_other(&scan);
    } else if (!scan_object(&scan)) {
        frame->problem = CUT_OFF;
        framer->in_array &= peek(&scan, 0) != END; /* one error is enough for one cut */
    }
    framer->last_size = scan.at;
    if (scan.too_large || scan.at > MAX_EVENT_SIZE) {
        frame->problem = EVENT_TOO_LARGE;
    } else if (has_too_many_values(framer->stream->next, scan.at)) {
        frame->problem = EVENT_TOO_DENSE;
    } else {
        frame->bytes = framer->stream->next;
        frame->size = scan.at;
    }
    return true;
}

bool framer_next(struct framer *framer, struct frame *frame)
{
    if (framer->last_size)
        stream_skip(framer->stream, framer->last_size);
    framer->last_size = 0;
    *frame = (struct frame){framer->format, ""};
    return framer->format == FORMAT_PROTOBUF ? next_message(framer, frame)
                                             : next_json(framer, frame);
}
