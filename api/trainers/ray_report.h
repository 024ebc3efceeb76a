/* The line that Ray Train writes to a worker's JSON log for each ray.train.report(). Pure. */
#pragma once

#include "api/trainers/metrics.h"

struct ray_report {
    const char *actor_id; /* NULL if the line names none */
    int64_t world_rank, time;
    int64_t number; /* from 1. It counts on through restarts, even over steps that are done again */
    int64_t step;
    const char *checkpoint; /* a path or URL to resume from; NULL if there is none */
    struct metrics metrics;
};

/* Reads the next report of rank 0, or of another rank with a checkpoint, and moves `*at` past its
 * line. Other lines cost only a search. */
bool ray_report_next(const char **at, const char *end, struct ray_report *report,
                     struct arena *arena);
