/* Turns one poll of a list into events, for the rows that differ from the poll before. */
#pragma once

#include "api/json/json.h"
#include "store/base/map.h"

/* All zeroes is a list that was never polled. */
struct seen_rows {
    struct map hashes;
    struct arena arena;
    int64_t time;  /* of that poll */
    bool is_whole; /* Ray left nothing out of it */
};

struct poll_result {
    const char *cluster;
    const json_t *rows; /* as in a fetch */
    int64_t time;
    bool is_whole;
    const char *release_reader; /* for a list with no history: takes away the rows that have gone */
};

/* Appends the events, and remembers the rows. */
void row_diff_put(struct seen_rows *seen, const struct poll_result *result, struct buffer *events);
void seen_rows_release(struct seen_rows *seen);
