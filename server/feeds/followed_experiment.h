/* A Tune experiment that a follower keeps current. */
#pragma once

#include "server/feeds/feed.h"
#include "server/ingest/experiment.h"

/* Starts as zeros. Its times are monotonic, but for `changed`. */
struct followed_experiment {
    struct experiment sent;
    bool is_due;     /* set by the follower when its folder has its turn */
    uint64_t stamp;  /* of its files when they were last read */
    int64_t changed; /* when one of them last did */
    int64_t first_seen;
    int64_t rests_until; /* so that a large one takes only a share of our time */
    int64_t retry_time;  /* 0 unless it is to be read again although nothing has changed */
    int retry_count;
};

struct experiment_look {
    const char *folder;
    const char *sole_session; /* among the follower's folders, or NULL */
    bool has_read;            /* starts as false */
};

/* Sends what has changed. */
bool followed_experiment_read(struct followed_experiment *experiment, struct experiment_look *look,
                              struct feed *feed, struct error *err);
