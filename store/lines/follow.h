/* Reading lines as they arrive. Logs lag behind each other, so it keeps a place in each, and gives
 * what is new in rounds, each in the order of time. A line comes once it is finished. */
#pragma once

#include "store/base/map.h"
#include "store/lines/lines.h"

/* All zeroes but the query, at first. Its `tail` and `after` are for the first round. */
struct line_follower {
    struct line_query query;
    bool is_in_round; /* there is more to read at once */
    struct line_cursor cursor;
    struct map logs;
    struct arena arena;
};

void line_follower_release(struct line_follower *follower);

/* Each call may have a snapshot of its own. */
bool lines_follow(struct db *db, struct line_follower *follower, struct line_page *page,
                  struct arena *arena, struct error *err);
