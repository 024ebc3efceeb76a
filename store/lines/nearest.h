/* The lines of a range that are nearest to one of its ends, from all that are offered in any order.
 * The range shrinks as they come, so memory is bounded and readers can stop early. */
#pragma once

#include "store/lines/place_heap.h"

/* With both ends. */
struct line_range {
    struct line_place first, last;
};

#define ALL_LINES \
    ((struct line_range){{0, INT64_MIN}, {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX, INT32_MAX}})

/* The very next place, or with a sign of -1 the one before. */
static inline struct line_place line_place_step(struct line_place place, int sign)
{
    place.part += sign;
    return place;
}

struct nearest {
    int sign;                    /* 1: they are nearest to the first; -1: to the last */
    struct line_place near, far; /* the range */
    size_t limit;
    bool is_cut; /* `far` was moved, so there may be lines beyond it */
    struct place_heap lines;
    size_t bytes;
};

struct nearest nearest_new(struct line_range range, int sign, size_t limit);
void nearest_release(struct nearest *nearest);

static inline bool nearest_starts_after(const struct nearest *nearest,
                                        const struct line_place *place)
{
    return nearest->sign * line_place_compare(place, &nearest->near) < 0;
}

static inline bool nearest_ends_before(const struct nearest *nearest,
                                       const struct line_place *place)
{
    return nearest->sign * line_place_compare(place, &nearest->far) > 0;
}

/* The line must be in the range. Its text is copied. */
void nearest_offer(struct nearest *nearest, const struct line *line);

/* Ends the range before this place. */
void nearest_cut(struct nearest *nearest, struct line_place place);

/* Takes them out, oldest first. */
size_t nearest_take(struct nearest *nearest, struct line **lines, struct arena *arena);
