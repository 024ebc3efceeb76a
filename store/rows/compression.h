/* zstd, for fields and for chunks. */
#pragma once

#include "store/model/value.h"

enum { SMALLEST_COMPRESSED = 48 };

/* The stored form of a field that IS_COMPRESSED: a frame, or the text if that is no longer. Null
 * stays null. The result may borrow from `text`. */
struct value value_compress(struct value text, struct arena *arena);

/* Puts the text in place of its stored form. False if that is damaged. */
bool value_decompress(struct value *value, struct arena *arena);

/* A frame with a checksum and no dictionary, which any zstd can read. */
struct value frame_compress(const char *bytes, size_t size, struct arena *arena);

/* Null if it is damaged, or holds more than `limit` bytes. A NUL follows the bytes. */
struct value frame_decompress(struct value frame, size_t limit, struct arena *arena);
