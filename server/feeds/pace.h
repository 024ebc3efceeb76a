/* How often to ask a Ray dashboard for each list, so that all of them take a tenth of its time at
 * most. Pure. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `costs` are how long each list last took. Cheap lists keep the `usual` interval. Those of the
 * dear ones grow with the square root of their cost, which makes the sum of all intervals least. */
int64_t pace_interval(const int64_t *costs, size_t count, size_t which, int64_t usual);
