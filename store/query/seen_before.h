/* The earlier failures that have the signature of one. */
#pragma once

#include "store/query/query.h"

struct earlier_failure {
    const struct kind *kind;
    struct value id, cluster, run_id, name, node_ip;
    int64_t time;
};

struct seen_before {
    int64_t count;
    struct earlier_failure *latest; /* a few, the newest first */
    size_t latest_count;
};

/* Of a job, they are jobs. Of an attempt they are attempts, and runs that failed as none of their
 * attempts did; and so of a run, but for its own attempts. */
bool select_seen_before(struct db *db, const struct record *failed, struct seen_before *seen,
                        struct arena *arena, struct error *err);
