/* One --follow or --poll, as its own thread sees it. */
#pragma once

#include "server/feeds/feeds.h"
#include "server/feeds/ray_token.h"
#include "store/base/json_writer.h"

struct feed {
    struct feeds *feeds;
    const char *type; /* "FOLLOW" or "POLL" */
    const char *name; /* for its clusters; may be NULL */
    const char *target;
    const char *id; /* on its clusters' records, and in the log */
    struct sink *sink;
    struct token_source token;

    /* Runs until the feeds stop, and says whether it delivered all that it had. */
    bool (*run)(struct feed *feed);
    pthread_t thread;
    bool is_started, is_drained;
    int failures;            /* in a row, to reach the sink */
    int64_t logs_refused_at; /* 0 unless the receiver was ever too old to keep logs */
};

bool follow_run(struct feed *feed);
bool poll_run(struct feed *feed);

/* Each wakes early, the first when the feeds start to stop, the second when they must. */
void feed_sleep(struct feed *feed, int64_t duration);
void feed_sleep_while_draining(struct feed *feed, int64_t duration);

/* Logs the first failure of a series and the recovery, and gives the time to wait after it. */
int64_t feed_note_delivery(struct feed *feed, bool delivered, const struct error *err);

/* A receiver that is too old to keep logs is asked again now and then, since it may be upgraded. */
bool feed_reads_logs(const struct feed *feed);
void feed_note_logs_refused(struct feed *feed);

/* How often the receiver must hear that the feed is there. */
int64_t feed_heartbeat_interval(const struct feed *feed);

struct feed_status {
    const char *cluster; /* NULL if a poll could not learn it */
    int64_t heard;       /* 0 if it has not been */
    bool brings_tasks;
    const char *const *missing; /* what the feed knows it did not get; NULL items are skipped */
    size_t missing_count;
    const char *error; /* why it is failing; NULL or empty if it is not */
    bool has_stopped;
    int64_t progress_read; /* all that Ray Train reported before then has been sent; else 0 */
};

/* Appends the event that keeps the feed's record on a cluster. */
void feed_put_status(const struct feed *feed, const struct feed_status *status,
                     struct buffer *events);
