/* One session that a follower has found: its export files and logs, and the feed's record on its
 * cluster. */
#pragma once

#include "server/feeds/followed_logs.h"
#include "server/feeds/tail.h"

/* Starts as zeros, but for the first three. */
struct followed_session {
    struct feed *feed;
    const char *cluster;
    struct arena *arena;

    struct bookmarks bookmarks;
    struct map stamps;      /* by path */
    struct map log_folders; /* by path; a shared disk may hold one for each node */
    bool has_events, brings_tasks;
    char unreadable[256]; /* the first failure of the latest look */
    int64_t announced;    /* when its status was last sent; 0 if there is news */
    bool has_read;        /* since then */
    int64_t heard;        /* as that gave it */
    int64_t runs_checked; /* when the receiver was last asked whether one is running */
    bool is_over;         /* the receiver knows it as ENDED, so it needs no heartbeat */
};

/* What a look at a folder found. */
struct look {
    int64_t changed; /* the time of the latest change */
    bool has_read;
};

/* Reads what is new in the export files of the session's folder at `path`. */
bool followed_session_read(struct followed_session *session, const char *path, struct look *look,
                           struct error *err);

/* Those of the session's folder at `path`, or in it if it is the logs folder. */
struct followed_logs *followed_session_logs(struct followed_session *session, const char *path);
bool followed_session_read_logs(struct followed_session *session, struct followed_logs *logs,
                                struct log_look *look, struct error *err);

void followed_session_release(struct followed_session *session);

/* Appends its status if there is news, or if a heartbeat is due after `interval`. */
void followed_session_announce(struct followed_session *session, int64_t now, int64_t interval,
                               struct buffer *events);

/* Appends that the silence to come is meant. */
void followed_session_take_leave(const struct followed_session *session, struct buffer *events);

struct stat;
int64_t time_of_change(const struct stat *file);
