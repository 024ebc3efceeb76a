#include "server/feeds/pace.h"

#include <stdbool.h>

#define SHARE_OF_TIME 0.1

int64_t pace_interval(const int64_t *costs, size_t count, size_t which, int64_t usual)
{
    /* Raises the most that one list may spend in an interval, until the budget is used up. */
    const double budget = SHARE_OF_TIME * (double)usual;
    double allowance = 0;
    for (bool rose = true; rose;) {
        double spent = 0, dear_lists = 0;
        for (size_t i = 0; i < count; i++) {
            const bool is_dear = (double)costs[i] > allowance;
            spent += is_dear ? 0 : (double)costs[i];
            dear_lists += is_dear;
        }
        const double share = dear_lists > 0 ? (budget - spent) / dear_lists : allowance;
        rose = share > allowance;
        allowance = rose ? share : allowance;
    }
    const double cost = (double)costs[which];
    return cost > allowance ? (int64_t)((double)usual * cost / allowance) : usual;
}
