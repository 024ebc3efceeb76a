/* What an operator's tasks came to. */
#pragma once

#include "store/query/query.h"

struct operator_work {
    int64_t tasks, failed;
    double seconds; /* that they ran for, in all; up to `now`, for those that are open */
};

/* Ray labels a pool's actors and not their tasks, so this counts those as well. */
bool select_operator_work(struct db *db, const struct record *stage, int64_t now,
                          struct operator_work *work, struct error *err);
