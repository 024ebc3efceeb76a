#include "api/events/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "store/base/text.h"

enum { CHUNK_SIZE = 64 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

#define INPUT_OF(stream, layer) \
    ((struct input *)(void *)((char *)(stream)-offsetof(struct input, layer)))

bool stream_fill(struct stream *stream, size_t wanted)
{
    if (stream->available >= wanted || !stream->pull)
        return stream->available >= wanted;
    struct buffer *window = &stream->window;
    if (stream->available && stream->next != window->data)
        memmove(window->data, stream->next, stream->available);
    window->size = stream->available;
    while (stream->pull && window->size < wanted)
        if (!stream->pull(stream))
            stream->pull = NULL;
    if (!stream->pull && stream->source && stream->source->error.kind)
        stream->error = stream->source->error;
    stream->next = window->data;
    stream->available = window->size;
    return stream->available >= wanted;
}

static bool pull_file(struct stream *stream)
{
    struct input *input = INPUT_OF(stream, raw);
    const ssize_t size = read(input->file, buffer_reserve(&stream->window, CHUNK_SIZE), CHUNK_SIZE);
    if (size < 0)
        return errno == EINTR ||
               error_set(&stream->error, ERROR_SYSTEM, "cannot read it: %s", strerror(errno));
    stream->window.size += (size_t)size;
    input->file_bytes_read += (uint64_t)size;
    return size > 0;
}

static bool pull_gzip(struct stream *stream)
{
    struct input *input = INPUT_OF(stream, unzipped);
    struct stream *source = stream->source;
    z_stream *zlib = &input->zlib;
    const bool has_input = stream_fill(source, 1);
    if (!has_input && !input->inside_gzip_member)
        return false;

    const size_t offered = MIN(source->available, CHUNK_SIZE);
    zlib->next_in = (Bytef *)source->next;
    zlib->avail_in = (uInt)offered;
    zlib->next_out = (Bytef *)buffer_reserve(&stream->window, CHUNK_SIZE);
    zlib->avail_out = CHUNK_SIZE;
    const int result = inflate(zlib, Z_NO_FLUSH);
    stream_skip(source, offered - zlib->avail_in);
    stream->window.size += CHUNK_SIZE - zlib->avail_out;
    input->unzipped_size += CHUNK_SIZE - zlib->avail_out;

    input->inside_gzip_member = result != Z_STREAM_END;
    if (input->unzipped_size > input->unzipped_limit)
        return error_set(&stream->error, ERROR_TOO_LARGE,
                         "it is larger than the limit of %" PRIu64 " bytes once decompressed",
                         input->unzipped_limit);
    if (result == Z_STREAM_END)
        return inflateReset(zlib) == Z_OK; /* gzip files may be joined end to end */
    if (result == Z_BUF_ERROR)
        return error_invalid(&stream->error, "the gzip data is cut off");
    return result == Z_OK || error_invalid(&stream->error, "the gzip data is damaged (%s)",
                                           zlib->msg ? zlib->msg : zError(result));
}

static uint32_t peek_unit(const struct input *input, const struct stream *source)
{
    const uint8_t *bytes = (const uint8_t *)source->next;
    return (uint32_t)bytes[!input->big_endian] << 8 | bytes[input->big_endian];
}

static bool pull_utf16(struct stream *stream)
{
    const struct input *input = INPUT_OF(stream, transcoded);
    struct stream *source = stream->source;
    if (!stream_fill(source, 2))
        return false;
    for (size_t i = 0; i < CHUNK_SIZE && source->available >= 2; i++) {
        uint32_t character = peek_unit(input, source);
        stream_skip(source, 2);
        if (character >> 10 == 0xD800 >> 10 && stream_fill(source, 2) &&
            peek_unit(input, source) >> 10 == 0xDC00 >> 10) {
            character = 0x10000 + ((character & 0x3FF) << 10 | (peek_unit(input, source) & 0x3FF));
            stream_skip(source, 2);
        }
        utf8_encode(&stream->window, character >> 11 == 0xD800 >> 11 ? 0xFFFD : character);
    }
    return true;
}

static bool starts_with(struct stream *stream, const char *bytes, size_t size)
{
    return stream_fill(stream, size) && memcmp(stream->next, bytes, size) == 0;
}

static void add_layer(struct input *input, struct stream *layer, bool (*pull)(struct stream *))
{
    layer->pull = pull;
    layer->source = input->plain;
    input->plain = layer;
}

static void detect_layers(struct input *input)
{
    input->plain = &input->raw;
    if (starts_with(input->plain, "\x1f\x8b", 2) &&
        inflateInit2(&input->zlib, GZIP_WINDOW_BITS) == Z_OK)
        add_layer(input, &input->unzipped, pull_gzip);

    struct stream *bytes = input->plain;
    input->big_endian = starts_with(bytes, "\xFE\xFF", 2);
    /* The same two bytes could start a protobuf length, but no zero would follow within two. */
    if ((input->big_endian || starts_with(bytes, "\xFF\xFE", 2)) &&
        (!stream_fill(bytes, 4) || !bytes->next[2] || !bytes->next[3]))
        add_layer(input, &input->transcoded, pull_utf16);
    if (starts_with(input->plain, "\xEF\xBB\xBF", 3))
        stream_skip(input->plain, 3);
}

void input_open_memory(struct input *input, const char *bytes, size_t size, uint64_t limit)
{
    *input = (struct input){.raw = {bytes, size}, .unzipped_limit = limit};
    detect_layers(input);
}

void input_open_file(struct input *input, int file)
{
    *input = (struct input){.raw.pull = pull_file, .file = file, .unzipped_limit = UINT64_MAX};
    detect_layers(input);
}

void input_release(struct input *input)
{
    if (input->unzipped.source)
        inflateEnd(&input->zlib);
    buffer_release(&input->raw.window);
    buffer_release(&input->unzipped.window);
    buffer_release(&input->transcoded.window);
}
