/* A growing run of bytes. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "store/base/macros.h"

/* All zeroes is an empty buffer. */
struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);
void buffer_release(struct buffer *buffer);

/* Room for `extra` more bytes. The caller adds what it wrote there to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!buffer->data || buffer->capacity - buffer->size < extra)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer->size += size;
}

static inline void buffer_put(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

/* The contents as a C string, good until the buffer next changes. */
static inline const char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_put_int(struct buffer *buffer, int64_t number);

/* The shortest text that reads back as the same finite number. */
void buffer_put_real(struct buffer *buffer, double number);

/* Adds an item to a list for people to read: "a, b, c". */
void buffer_put_listed(struct buffer *buffer, const char *item);
