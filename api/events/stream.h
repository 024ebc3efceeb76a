/* Bytes to read, from memory or a file. A file may be gzipped, and text that starts with a byte
 * order mark may be UTF-16. */
#pragma once

#include <iconv.h>
#include <zlib.h>

#include "store/base/buffer.h"
#include "store/base/error.h"

struct stream {
    const char *next; /* `available` bytes are ready here, until the next stream_fill() */
    size_t available;
    struct error error; /* why it ended early, if it did */

    /* Appends to `window`; false at the end. NULL once it has ended. */
    bool (*pull)(struct stream *stream);
    struct stream *source;
    struct buffer window;
};

/* Makes `wanted` bytes available, unless it ends first. Says whether it did. */
bool stream_fill(struct stream *stream, size_t wanted);

static inline void stream_skip(struct stream *stream, size_t size)
{
    stream->next += size;
    stream->available -= size;
}

/* The layers between the raw bytes and the plain ones. It must not move once it is open. */
struct input {
    struct stream raw, transcoded;
    struct stream *plain;

    gzFile file;
    uint64_t file_bytes_read;
    iconv_t converter;
};

void input_open_memory(struct input *input, const char *bytes, size_t size);

/* Borrows the descriptor. */
void input_open_file(struct input *input, int file);
void input_release(struct input *input);
