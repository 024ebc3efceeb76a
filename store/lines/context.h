/* The lines around matches. Each belongs to one match, the one before it if that is near enough, so
 * none comes twice, wherever pages end. */
#pragma once

#include "store/lines/merge.h"

struct context {
    const struct line_sources *sources;
    struct line_range range;
    struct line_test test;
    size_t size;
};

/* Puts each match of the page among its lines. If those are too large, it leaves out the last
 * matches, and says how many it kept. */
bool context_add(struct line_reader *reader, const struct context *context, struct line_page *page,
                 size_t *kept, struct arena *arena, struct error *err);
