/* Noticing that records have been deleted or pruned, which the log of changes does not say. */
#pragma once

#include "store/query/change_log.h"

/* How many records of each kind a listener's clusters had when it last looked. */
struct census {
    int64_t totals[8 * sizeof(kind_set)];
};

/* Counts afresh, from the counters, and gives the kinds of which there are fewer than before. */
bool census_take(struct db *db, const struct change_query *query, struct census *census,
                 kind_set *shrunk, struct error *err);
