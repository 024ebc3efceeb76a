#include "store/model/progress/thinning.h"

#include <math.h>

enum { ENDS = 2, EXTREMES = 2 };

struct thinning thinning_start(int64_t total, int64_t limit, bool has_non_finite,
                               struct arena *arena)
{
    const bool keeps_non_finite = has_non_finite && limit > ENDS + EXTREMES;
    return (struct thinning){.arena = arena,
                             .total = total,
                             .part_count = (limit - ENDS) / (EXTREMES + keeps_non_finite),
                             .keeps_all = total <= limit,
                             .keeps_non_finite = keeps_non_finite};
}

bool thinning_takes_outlines(const struct thinning *thinning)
{
    return !thinning->keeps_all &&
           thinning->total >= thinning->part_count * POINTS_PER_OUTLINE_PART;
}

static void keep(struct thinning *thinning, struct point point)
{
    struct points *kept = &thinning->kept;
    if (point.time && (!kept->count || point_compare(&kept->items[kept->count - 1], &point) < 0))
        ARENA_PUSH(thinning->arena, kept->items, kept->count) = point;
}

static void end_part(struct thinning *thinning)
{
    struct point chosen[] = {thinning->least, thinning->greatest, thinning->non_finite};
    struct points sorted = {SLICE(chosen)};
    points_normalise(&sorted);
    for (size_t i = 0; i < sorted.count; i++)
        keep(thinning, sorted.items[i]);
    thinning->least = thinning->greatest = thinning->non_finite = (struct point){0};
}

static void consider(struct thinning *thinning, const struct point *point)
{
    if (!isfinite(point->value)) {
        if (thinning->keeps_non_finite && !thinning->non_finite.time)
            thinning->non_finite = *point;
        return;
    }
    if (!thinning->least.time || point->value < thinning->least.value)
        thinning->least = *point;
    if (!thinning->greatest.time || point->value > thinning->greatest.value)
        thinning->greatest = *point;
}

void thinning_add(struct thinning *thinning, struct points points, int64_t count)
{
    if (!points.count)
        return;
    const double parts_per_point = (double)thinning->part_count / (double)thinning->total;
    const double start = (double)thinning->seen * parts_per_point;
    const double stride = (double)count / (double)points.count * parts_per_point;
    for (size_t i = 0; i < points.count; i++) {
        const int64_t part = MIN((int64_t)(start + (double)i * stride), thinning->part_count - 1);
        if (part > thinning->part) {
            end_part(thinning);
            thinning->part = part;
        }
        if (thinning->keeps_all || !thinning->kept.count)
            keep(thinning, points.items[i]);
        if (!thinning->keeps_all && thinning->part_count)
            consider(thinning, &points.items[i]);
    }
    thinning->seen += count;
    thinning->last = points.items[points.count - 1];
}

struct points thinning_finish(struct thinning *thinning)
{
    end_part(thinning);
    keep(thinning, thinning->last);
    return thinning->kept;
}

struct points points_outline(struct points points, struct arena *arena)
{
    const int64_t count = (int64_t)points.count;
    struct thinning thinning = {.arena = arena,
                                .total = count,
                                .part_count =
                                    (count + POINTS_PER_OUTLINE_PART - 1) / POINTS_PER_OUTLINE_PART,
                                .keeps_non_finite = true};
    thinning_add(&thinning, points, count);
    return thinning_finish(&thinning);
}
