/* Output that waits to be sent, in bounded memory. Any thread may add; one takes. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "store/base/buffer.h"
#include "store/base/map.h"

enum output_stream { STREAM_STDOUT, STREAM_STDERR, STREAM_COUNT };

/* One rank's part of one stream. */
struct outgoing_log {
    int64_t rank;
    enum output_stream stream;
    int64_t offset; /* the taker's: how much of it the server has */

    struct buffer waiting;
    size_t start;    /* in `waiting`, of what is still wanted */
    int64_t dropped; /* before that, and not yet noted */
    bool is_in_line; /* what was taken ends inside one */
    struct outgoing_log *next_in_turn;
};

struct backlog {
    pthread_mutex_t lock;
    size_t limit, size;
    int64_t dropped;
    struct map logs;
    struct outgoing_log *first, *last; /* those with something waiting */
    size_t queued;
    struct arena arena;
};

void backlog_init(struct backlog *backlog, size_t limit);
void backlog_release(struct backlog *backlog);

/* Past the limit, the fullest logs lose their oldest lines, and get a note in their place. */
void backlog_add(struct backlog *backlog, int64_t rank, enum output_stream stream, const char *text,
                 size_t size);

/* Appends up to `most` bytes of the log whose turn it is, after any note. NULL if none waits. */
struct outgoing_log *backlog_take(struct backlog *backlog, size_t most, struct buffer *out);

struct backlog_count {
    size_t logs, bytes; /* that wait */
    int64_t dropped;
};

struct backlog_count backlog_count(struct backlog *backlog);
