/* The secrets in a line of free text, found by their shape or their name. Pure. */
#pragma once

#include <stdbool.h>

#include "store/base/buffer.h"

/* Whether line_put_masked() would change it. */
bool line_has_secret(const char *line, size_t size, bool may_be_cut);

/* Appends the line with its secrets masked. `may_be_cut`: it may end inside one. */
void line_put_masked(struct buffer *out, const char *line, size_t size, bool may_be_cut);
