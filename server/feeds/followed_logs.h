/* One logs folder that a follower tails. Between looks it holds no file open and no text. */
#pragma once

#include "server/feeds/feed.h"
#include "server/ingest/log_bookmark.h"
#include "server/ingest/log_name.h"

/* Starts as zeros, but for the feed, the path and the origin's cluster. */
struct followed_logs {
    struct feed *feed;
    const char *path;
    struct log_origin origin;

    bool has_logs;
    bool has_train_logs;
    int64_t read_until; /* all that was written before this time has been sent; else 0 */
    bool is_behind;     /* the last look ran out of time */
    char problem[256];  /* the first of the last look */
    int64_t first_look, last_look;
    int64_t cost;    /* of its last listing */
    uint64_t stamp;  /* of the last listing */
    bool is_settled; /* all of that has been sent */

    /* Kept only while it is lively or unsettled. */
    bool has_bookmarks;
    struct log_bookmarks bookmarks;
    struct map logs; /* by file */
    struct arena arena;
};

struct log_look {
    int64_t deadline;    /* after it, only what little is new in a log, and one block of much */
    bool is_lively;      /* otherwise nothing at all is read after the deadline */
    size_t folder_count; /* of the follower */

    bool has_changed; /* since the last look */
    bool has_read;
    bool ran_out_of_time;
};

bool followed_logs_read(struct followed_logs *folder, struct log_look *look, struct error *err);

/* Frees what the receiver can tell it again. */
void followed_logs_forget(struct followed_logs *folder);
