/* Counts durations, as Prometheus does. It has no lock of its own. */
#pragma once

#include <stdint.h>

enum { HISTOGRAM_BOUNDS = 11 };

/* In nanoseconds, rising. */
extern const int64_t histogram_bounds[HISTOGRAM_BOUNDS];

/* All zeroes is empty. */
struct histogram {
    int64_t at_most[HISTOGRAM_BOUNDS];
    int64_t count, sum;
};

void histogram_add(struct histogram *histogram, int64_t duration);
