/* Puts spans of time in lanes, so that none overlaps another in its lane. Pure. */
#pragma once

#include <stdint.h>

#include "store/base/arena.h"

struct span_lane {
    int64_t number;
    int64_t busy_until;
};

/* A heap, with the lane that is free soonest first. All zeroes is none. */
struct lanes {
    struct span_lane *items;
    size_t count;
};

/* Gives the number of the span's lane, which is `unused` if it needs a new one. Spans that come in
 * the order of their starts take the fewest lanes. */
int64_t lanes_place(struct lanes *lanes, int64_t start, int64_t end, int64_t unused,
                    struct arena *arena);
