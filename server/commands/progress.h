/* A progress bar on stderr, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool is_shown;
    uint64_t total;   /* of what the bar measures; 0 if unknown */
    const char *unit; /* of the count beside it */
    int64_t next_draw;
};

struct progress progress_start(uint64_t total, const char *unit);
void progress_update(struct progress *progress, uint64_t done, int64_t count);
void progress_release(struct progress *progress);
