/* A progress bar on stderr, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool is_shown;
    uint64_t total_bytes; /* 0 if unknown */
    int64_t next_draw;
};

struct progress progress_start(uint64_t total_bytes);
void progress_update(struct progress *progress, uint64_t bytes, int64_t events);
void progress_release(struct progress *progress);
