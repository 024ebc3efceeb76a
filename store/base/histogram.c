#include "store/base/histogram.h"

#include "store/base/timestamp.h"

const int64_t histogram_bounds[HISTOGRAM_BOUNDS] = {
    MILLISECOND / 4,  MILLISECOND,      5 * MILLISECOND / 2, 5 * MILLISECOND,
    10 * MILLISECOND, 25 * MILLISECOND, 100 * MILLISECOND,   250 * MILLISECOND,
    SECOND,           5 * SECOND / 2,   10 * SECOND,
};

void histogram_add(struct histogram *histogram, int64_t duration)
{
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++)
        histogram->at_most[i] += duration <= histogram_bounds[i];
    histogram->count++;
    histogram->sum += duration;
}
