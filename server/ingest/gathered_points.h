/* Points as they are read, sorted into their series, so that each of those is sent in one piece. */
#pragma once

#include "store/base/buffer.h"
#include "store/base/map.h"
#include "store/model/progress/reporter.h"

/* All zeroes is none. */
struct gathered_points {
    struct map by_name;
    size_t count;
    struct arena arena;
};

void gathered_points_add(struct gathered_points *points, const char *name, struct point point);

/* Appends them as events, and leaves none. */
void gathered_points_write(struct gathered_points *points, const struct reporter *reporter,
                           struct buffer *events);
void gathered_points_release(struct gathered_points *points);
