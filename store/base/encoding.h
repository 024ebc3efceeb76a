/* Bytes as hex and base64, and integers as varints. Decoders append to `out`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/base/buffer.h"

bool hex_is_valid(const char *text, size_t size);
void hex_encode(struct buffer *out, const void *bytes, size_t size);
bool hex_decode(struct buffer *out, const char *text, size_t size);

/* Of two, four, six or eight digits. */
bool hex_to_number(const char *text, size_t size, uint32_t *number);

void base64_encode(struct buffer *out, const void *bytes, size_t size);
void base64url_encode(struct buffer *out, const void *bytes, size_t size);

/* Takes either alphabet, padded or not, and skips white space. */
bool base64_decode(struct buffer *out, const char *text, size_t size);

/* Reads bytes in order. A read past the end gives zeroes and sets `failed`, so a decoder checks
 * once, when it is done. */
struct scanner {
    const char *next, *end;
    bool failed;
};

enum { VARINT_MAX_SIZE = 10 };

void varint_put(struct buffer *out, uint64_t number);
uint64_t varint_scan(struct scanner *in);

/* As varints, but short for numbers near zero on both sides. */
void zigzag_put(struct buffer *out, int64_t number);
int64_t zigzag_scan(struct scanner *in);

/* The next `size` bytes, or NULL. */
const char *bytes_scan(struct scanner *in, uint64_t size);
