/* Fewer points that draw the same chart. The series is cut into equal parts, and each keeps its
 * least and greatest value and its first that is not finite. Both ends stay too. Pure. */
#pragma once

#include "store/base/arena.h"
#include "store/model/progress/point.h"

/* Fill it with thinning_start(), and give it the series in order. */
struct thinning {
    struct points kept;
    struct arena *arena;
    int64_t total, seen, part_count, part;
    bool keeps_all, keeps_non_finite;
    struct point last;
    struct point least, greatest, non_finite; /* of the present part; no time: none */
};

/* To keep no more than `limit`, which is at least 2, of `total` points. */
struct thinning thinning_start(int64_t total, int64_t limit, bool has_non_finite,
                               struct arena *arena);

/* The points stand for the next `count` of the series: they are those, or their outline. */
void thinning_add(struct thinning *thinning, struct points points, int64_t count);
struct points thinning_finish(struct thinning *thinning);

/* What thinning keeps in parts of POINTS_PER_OUTLINE_PART. It can stand in for the points in any
 * thinning whose parts are no smaller. */
enum { POINTS_PER_OUTLINE_PART = 256 };
struct points points_outline(struct points points, struct arena *arena);
bool thinning_takes_outlines(const struct thinning *thinning);
