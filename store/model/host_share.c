#include "store/model/host_share.h"

#include <math.h>

/* With few other hosts to go by, they are taken to have had this record as well. */
static const double assumed_failures = 0.5, assumed_attempts = 10;

/* Among thousands of sound hosts some are unlucky, so the bar rises with their number. */
static const double chance_of_one = 0.05, chance_of_any = 0.2;

double host_expected_failures(struct hosting host, struct hosting fleet)
{
    return fleet.attempts ? (double)fleet.failures * (double)host.attempts / (double)fleet.attempts
                          : 0;
}

/* By Poisson's distribution. */
static double chance_of_at_least(int64_t count, double mean)
{
    double fewer = 0, log_term = -mean;
    for (int64_t i = 0; i < count; i++) {
        fewer += exp(log_term);
        log_term += log(mean / (double)(i + 1));
    }
    return 1 - fewer;
}

bool host_is_suspect(struct hosting host, struct hosting fleet, int64_t host_count)
{
    const double rate = ((double)(fleet.failures - host.failures) + assumed_failures) /
                        ((double)(fleet.attempts - host.attempts) + assumed_attempts);
    return host.failures > 1 && chance_of_at_least(host.failures, rate * (double)host.attempts) <
                                    fmin(chance_of_one, chance_of_any / (double)host_count);
}
