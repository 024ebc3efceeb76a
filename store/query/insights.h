/* How many failures there are of each category and blame. */
#pragma once

#include "store/query/query.h"

struct diagnosis_count {
    const char *category, *blame;
    int64_t count;
};

bool select_diagnosis_counts(struct db *db, const struct kind *kind,
                             void (*visit)(void *context, const struct diagnosis_count *count),
                             void *context, struct error *err);
