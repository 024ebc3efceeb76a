/* One --poll. poll.c asks for the lists; poller.c knows which session is there, and tells the
 * receiver how the feed is doing. */
#pragma once

#include "server/feeds/feed.h"
#include "server/feeds/pace.h"
#include "server/feeds/polled_logs.h"
#include "server/feeds/ray_lists.h"
#include "server/feeds/row_diff.h"

/* What is paced beside the lists. */
enum { LOGS = RAY_LIST_COUNT, GREETING };

/* So many failures in a row make a failing feed. A refused greeting does at once. */
enum { LASTING_FAILURES = 2 };

struct list_state {
    struct seen_rows seen;
    struct pace pace;
    int64_t due;
    int failures;
    char missing[sizeof((struct fetch){0}).missing];
};

/* What we know of the cluster that is at the URL now. */
struct polled_session {
    json_t *version; /* Ray's reply; NULL while there is none */
    char *cluster;
    struct ray_ids ids;
    struct list_state lists[LOGS + 1];
    struct polled_logs logs;
    int64_t logs_polled;
    bool has_ended_earlier_ones;
    bool is_over;         /* Ray does not name it, and the receiver knows it as ENDED */
    int64_t alive, heard; /* when Ray last named this session, and last answered anything */
    int64_t announced; /* when those were last sent, by the monotonic clock; 0 if there is news */
};

struct poller {
    struct feed *feed;
    struct client ray;
    struct ray_token token;
    struct polled_session session;
    int64_t costs[GREETING + 1];
    int64_t clock_offset; /* Ray's clock, less ours */
    int failures;         /* in a row, to get a greeting */
    long logged_status;   /* of the last of those that was logged; 0 if there was no answer */
    struct error failure; /* the last of them, once they are lasting; else its message is empty */
    int64_t announced_alone; /* when that was last sent with no cluster; 0 if there is news */
    bool has_stopped;
    struct buffer undelivered;
    int64_t next_delivery;
    bool is_standing_by;
};

void polled_session_release(struct polled_session *session);
int64_t poller_rays_time(const struct poller *poller);

/* Asks which session is there. False if none could be made out. */
bool poller_greet(struct poller *poller);

/* Ray has answered, if only with an error. Queues a heartbeat if one is due. */
void poller_note_answer(struct poller *poller);

/* What cannot be delivered waits here, since Ray may be gone by the time the receiver is back. */
bool poller_try_to_deliver(struct poller *poller);

/* Tells the receiver that the silence to come is meant, unless it is Ray that fell silent first. */
void poller_take_leave(struct poller *poller);
