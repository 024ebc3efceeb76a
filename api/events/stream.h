/* Bytes to read, from memory or a file, as people really save them: gzipped or not, UTF-8 or
 * UTF-16, with or without a byte order mark. */
#pragma once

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
    struct stream raw, unzipped, transcoded;
    struct stream *plain;

    int file;
    uint64_t file_bytes_read;
    z_stream zlib;
    bool inside_gzip_member;
    uint64_t unzipped_limit;
    uint64_t unzipped_size;
    bool big_endian;
};

/* More than `limit` bytes after decompression ends the stream with ERROR_TOO_LARGE. */
void input_open_memory(struct input *input, const char *bytes, size_t size, uint64_t limit);

/* Borrows the descriptor. */
void input_open_file(struct input *input, int file);
void input_release(struct input *input);
