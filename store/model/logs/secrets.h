/* Masking the secrets of a log, which may hold any bytes. Pure, and linear in time. */
#pragma once

#include <stdbool.h>

#include "store/base/buffer.h"

/* The start of the first line that may hold a secret, or `size`. Fast. A last line with no newline
 * may be cut. */
size_t log_find_secret(const char *text, size_t size);

/* Appends one line, given without its newline, with its secrets masked. `may_be_cut`: it may end
 * inside one. Masking the result again changes nothing; if the line's rest has been added to it,
 * the rest of that secret goes too. A line of JSON stays JSON. */
void log_mask_line(struct buffer *out, const char *line, size_t size, bool may_be_cut);
