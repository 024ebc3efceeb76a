/* How often to ask a Ray dashboard for each list, so that all of them take a tenth of its time at
 * most. Pure. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `costs` are how long each list last took. Cheap lists keep the `usual` interval. Those of the
 * dear ones grow with the square root of their cost, which makes the sum of all intervals least. */
int64_t pace_interval(const int64_t *costs, size_t count, size_t which, int64_t usual);

/* Doubles the interval for each of up to four failures in a row, but not to more than a minute. */
int64_t pace_back_off(int64_t interval, int failures);

/* How far one list's slow answers are believed. Starts as zeros. */
struct pace {
    int64_t longest_pause;
    int64_t paid_until; /* when the list would be due, had no interval been cut short */
};

/* When to ask again: `interval` after `asked`, but a slow answer may be a stall that is over, as
 * when Ray starts up its Train route. So the pause after it is a minute at most (or `usual`), then
 * two, then four, until the time that this borrowed has been paid back. */
int64_t pace_due(struct pace *pace, int64_t asked, int64_t answered, int64_t interval,
                 int64_t usual);
