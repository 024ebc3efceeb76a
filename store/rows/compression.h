/* The stored form of a field that IS_COMPRESSED: a zstd frame, or the text if that is no longer. */
#pragma once

#include "store/model/value.h"

/* Null stays null. The result may borrow from `text`. */
struct value value_compress(struct value text, struct arena *arena);

/* Puts the text in place of its stored form. False if that is damaged. */
bool value_decompress(struct value *value, struct arena *arena);
