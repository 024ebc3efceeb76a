/* A grid of text, and its two renderings. Its first row is the heading. */
#pragma once

#include "store/base/arena.h"
#include "store/base/buffer.h"

#include <stdbool.h>

struct cell {
    const char *text; /* NULL for null */
    bool is_number;
    bool may_be_cut; /* in a table, if it is long */
};

struct grid {
    struct cell *cells; /* row by row */
    size_t count, column_count;
};

/* Aligned, with every control character spelt out. */
void grid_write_table(const struct grid *grid, struct buffer *out, struct arena *arena);

/* RFC 4180. Text that a spreadsheet would run as a formula gets an apostrophe before it. */
void grid_write_csv(const struct grid *grid, struct buffer *out);
