/* Whether a host fails more than its share. Pure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Attempts that had a worker there, and infrastructure failures whose culprit was there. */
struct hosting {
    int64_t attempts, failures;
};

/* The failures that it would have if all hosts were alike. `fleet` is the sum over all of them. */
double host_expected_failures(struct hosting host, struct hosting fleet);

/* Whether the other hosts' rate makes so many failures too unlikely to be chance. */
bool host_is_suspect(struct hosting host, struct hosting fleet, int64_t host_count);
