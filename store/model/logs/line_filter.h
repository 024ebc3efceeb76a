/* A small summary of some lines, which tells what they cannot hold. Its first byte has a bit for
 * each level among them. The rest, if any, is a power of two of bytes, with a bit for each three
 * bytes in a row, hashed without their case. It is part of the stored format. Pure. */
#pragma once

#include "store/model/value.h"

struct value line_filter_make(const char *text, size_t size, unsigned levels, size_t most_bytes,
                              struct arena *arena);

/* `levels` has a bit for each enum level. */
bool line_filter_has_level(struct value filter, unsigned levels);

/* False only if no line is shown with all of these words in it, in any ASCII case. Any byte that
 * line_keeps() refuses parts two words. */
bool line_filter_may_hold(struct value filter, const char *words);
