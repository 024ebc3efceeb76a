/* The bodies of POST /runs/{id}/metrics and /checkpoints. */
#pragma once

#include "store/model/progress/reporter.h"

enum { MAX_POSTED_POINTS = 1000000 };

/* Adds a piece for each name and attempt, whose reporter still lacks its cluster and run. What has
 * no time of its own gets `now`. If it fails, the batch is of no use. */
bool metrics_body_parse(const char *text, size_t size, int64_t now, struct batch *batch,
                        struct error *err);

struct posted_checkpoint {
    struct checkpoint checkpoint;
    const char *attempt_id; /* may be NULL */
    bool is_untimed;
};

bool checkpoint_body_parse(const char *text, size_t size, int64_t now,
                           struct posted_checkpoint *posted, struct arena *arena,
                           struct error *err);
