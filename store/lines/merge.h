/* Reading many logs in step. Chunks are taken in the order of their first lines, one at a time, so
 * at each moment all the lines before the next chunk are known, and reading can stop there. */
#pragma once

#include "store/lines/scan.h"

struct line_merge {
    struct line_source *const *sources;
    size_t source_count;
    struct line_test test;
    int64_t patience; /* 0: endless */
};

/* If patience ends, it cuts the range. */
bool merge_lines(struct line_reader *reader, const struct line_merge *merge,
                 struct nearest *nearest, struct error *err);
