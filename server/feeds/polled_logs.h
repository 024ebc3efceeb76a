/* The logs of a polled cluster. Each turn lists and fetches for a bounded time, most urgent first.
 */
#pragma once

#include "server/feeds/log_watch.h"
#include "server/feeds/ray_lists.h"
#include "server/ingest/log_bookmark.h"

/* All zeroes knows nothing. */
struct polled_logs {
    struct log_watch watch;
    struct map nodes; /* by id */
    struct map logs;  /* by id */
    struct log_bookmarks bookmarks;
    bool has_bookmarks;
    size_t follower_count; /* in the last turn */
    int64_t
        progress_read; /* by Ray's clock: all that running attempts reported before then is sent */
    struct arena arena;
};

struct log_turn {
    struct fetch *ray; /* its `missing` is set */
    struct sink *sink;
    const char *cluster;
    enum log_scope scope;
    size_t follower_count; /* of the cluster, on any of its nodes */
    int64_t interval;      /* the usual one between polls */
    int64_t rays_time;
};

/* It fails only if the sink does. */
bool polled_logs_take_turn(struct polled_logs *logs, const struct log_turn *turn,
                           struct error *err);
void polled_logs_release(struct polled_logs *logs);
