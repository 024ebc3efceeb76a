#include "server/feeds/pace.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "store/base/macros.h"
#include "store/base/timestamp.h"

#define SHARE_OF_TIME 0.1
#define FIRST_LONG_PAUSE MINUTE
#define MAX_BACKOFF MINUTE

int64_t pace_interval(const int64_t *costs, size_t count, size_t which, int64_t usual)
{
    /* An interval is `scale` times the root of its cost. Lists that this brings down to the usual
     * interval leave more time for the others, so the scale falls until no more do. */
    double scale = FLT_MAX;
    for (bool fell = true; fell;) {
        double share_left = SHARE_OF_TIME, roots = 0;
        for (size_t i = 0; i < count; i++) {
            const double root = sqrt((double)costs[i]);
            if (scale * root > (double)usual)
                roots += root;
            else
                share_left -= (double)costs[i] / (double)usual;
        }
        const double lower = roots > 0 ? roots / share_left : 0;
        fell = lower < scale;
        scale = fell ? lower : scale;
    }
    const double interval = scale * sqrt((double)costs[which]);
    return interval > (double)usual ? llround(interval) : usual;
}

int64_t pace_back_off(int64_t interval, int failures)
{
    return MAX(interval, MIN(MIN(interval, MAX_BACKOFF) << MIN(failures, 4), MAX_BACKOFF));
}

int64_t pace_due(struct pace *pace, int64_t asked, int64_t answered, int64_t interval,
                 int64_t usual)
{
    if (asked >= pace->paid_until)
        *pace = (struct pace){MAX(FIRST_LONG_PAUSE, usual), asked};
    if (interval > usual)
        pace->paid_until += interval;
    const int64_t latest = answered + pace->longest_pause;
    if (asked + interval <= latest)
        return asked + interval;
    pace->longest_pause *= 2;
    return latest;
}
