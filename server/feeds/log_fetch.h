/* Fetches what one log has beyond its bookmark. Ray gives a whole file or its last lines, and never
 * an offset. So a small file is fetched whole, and in a large one the bookmark is looked for among
 * the last lines. */
#pragma once

#include "server/feeds/ray_lists.h"
#include "server/ingest/log_bookmark.h"

struct log_fetch {
    struct fetch *ray;
    const char *node_id;
    int rotations;  /* the highest number that a file of the log has */
    bool is_closed; /* so an unfinished line will stay so */
    struct sink *sink;
    struct report log;
    struct log_bookmark *bookmark;
    struct sent_checkpoints *checkpoints;
    struct arena *arena;

    int64_t sent;      /* bytes */
    bool has_left_gap; /* some text could not be had */
    bool sink_failed;  /* so the bookmark may be ahead of the sink */
};

bool log_fetch_run(struct log_fetch *fetch, struct error *err);
