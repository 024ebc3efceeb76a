/* Tasks over time by node, in equal buckets, so that the answer's size does not grow with them. */
#pragma once

#include "store/query/query.h"

enum { MOST_ACTIVE_NODES = 1000 };

struct activity_bucket {
    int64_t tasks;    /* alive at some time in it, as `since` and `until` find them */
    int64_t failures; /* that ended in it */
    double running;   /* on average */
};

struct node_activity {
    struct value node_id; /* null for tasks that have no node, and for the rest */
    bool is_rest;         /* all the nodes past MOST_ACTIVE_NODES */
    int64_t total, failed;
    struct activity_bucket *buckets;
};

struct activity {
    int64_t since, width; /* whole milliseconds, in nanoseconds */
    size_t bucket_count;
    struct node_activity *nodes; /* by id, with nulls last */
    size_t node_count;
};

/* Where the query has no `since`, the buckets start with its first task. Where it has no `until`,
 * they last until `end`, or the start of its last task if that is later. */
bool select_activity(struct db *db, struct query tasks, int64_t end, size_t bucket_count,
                     struct activity *activity, struct arena *arena, struct error *err);
