#include "api/events/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "store/base/text.h"

enum { CHUNK_SIZE = 64 << 10 };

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
    const int size = gzread(input->file, buffer_reserve(&stream->window, CHUNK_SIZE), CHUNK_SIZE);
    if (size > 0) {
        stream->window.size += (size_t)size;
        const z_off_t offset = gzoffset(input->file); /* a pipe has none */
        input->file_bytes_read =
            offset < 0 ? input->file_bytes_read + (uint64_t)size : (uint64_t)offset;
        return true;
    }
    int failure;
    const char *message = gzerror(input->file, &failure);
    const char *cause = strrchr(message, ':'); /* after the file's number */
    cause = cause ? cause + 2 : message;
    if (failure == Z_BUF_ERROR)
        return error_invalid(&stream->error, "the gzip data is cut off");
    if (failure == Z_DATA_ERROR)
        return error_invalid(&stream->error, "the gzip data is damaged (%s)", cause);
    return failure != Z_OK && error_set(&stream->error, ERROR_SYSTEM, "cannot read it: %s", cause);
}

static bool pull_utf16(struct stream *stream)
{
    enum { UNIT_SIZE = 2, PAIR_SIZE = 4 };
    struct stream *source = stream->source;
    const bool is_at_end = !stream_fill(source, PAIR_SIZE);
    if (source->available < UNIT_SIZE)
        return false;
    char *in = (char *)source->next, *out = buffer_reserve(&stream->window, CHUNK_SIZE);
    size_t left = source->available, room = CHUNK_SIZE;
    const bool is_stuck =
        iconv(INPUT_OF(stream, transcoded)->converter, &in, &left, &out, &room) == (size_t)-1 &&
        (errno == EILSEQ || (is_at_end && left >= UNIT_SIZE));
    stream->window.size += CHUNK_SIZE - room;
    stream_skip(source, source->available - left + (is_stuck ? UNIT_SIZE : 0));
    if (is_stuck) /* at a lone surrogate */
        buffer_puts(&stream->window, REPLACEMENT_CHARACTER);
    return true;
}

static bool starts_with(struct stream *stream, const char *bytes, size_t size)
{
    return stream_fill(stream, size) && memcmp(stream->next, bytes, size) == 0;
}

static void follow_byte_order_mark(struct input *input)
{
    struct stream *raw = input->plain = &input->raw;
    if (starts_with(raw, "\xEF\xBB\xBF", 3)) {
        stream_skip(raw, 3);
        return;
    }
    /* The same two bytes could start a protobuf length, but no zero would follow within two. */
    if (!(starts_with(raw, "\xFE\xFF", 2) || starts_with(raw, "\xFF\xFE", 2)) ||
        (stream_fill(raw, 4) && raw->next[2] && raw->next[3]))
        return;
    input->plain = &input->transcoded;
    input->converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)input->converter == -1)
        error_format(&input->transcoded.error, ERROR_SYSTEM, "cannot convert it from UTF-16: %s",
                     strerror(errno));
    else
        input->transcoded = (struct stream){.pull = pull_utf16, .source = raw};
}

void input_open_memory(struct input *input, const char *bytes, size_t size)
{
    *input = (struct input){.raw = {bytes, size}};
    follow_byte_order_mark(input);
}

void input_open_file(struct input *input, int file)
{
    const int own = fcntl(file, F_DUPFD_CLOEXEC, 0); /* for gzclose() to close */
    *input = (struct input){.file = gzdopen(own, "rb")};
    if (input->file) {
        input->raw.pull = pull_file;
    } else {
        error_format(&input->raw.error, ERROR_SYSTEM, "cannot read it: %s", strerror(errno));
        if (own >= 0)
            close(own);
    }
    follow_byte_order_mark(input);
}

void input_release(struct input *input)
{
    if (input->file)
        gzclose(input->file);
    if (input->transcoded.source)
        iconv_close(input->converter);
    buffer_release(&input->raw.window);
    buffer_release(&input->transcoded.window);
}
