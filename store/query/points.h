/* Reading the points of a series. Each function may be ERROR_DAMAGED. */
#pragma once

#include "store/chunks/point_chunk.h"

/* The bounds are included. */
struct point_range {
    int64_t from_step, to_step, since, until;
};

#define ALL_POINTS ((struct point_range){0, MAX_STEP, 0, INT64_MAX})

/* Gives those of one chunk, which may be none, and moves `from_step` past it: past `to_step` after
 * the last. Writes between two calls repeat nothing. */
bool select_next_points(struct db *db, const struct record *series, struct point_range *range,
                        struct points *points, struct arena *arena, struct error *err);

struct thinned {
    struct points points;
    int64_t count; /* of all in the range */
};

/* `limit` is as in thinning.h, or 0 to count them only. */
bool select_thinned(struct db *db, const struct record *series, struct point_range range,
                    int64_t limit, struct thinned *thinned, struct arena *arena, struct error *err);
