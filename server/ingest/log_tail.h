/* Sends what a log's files hold beyond its bookmark, through rotation and truncation. */
#pragma once

#include "server/ingest/log_bookmark.h"
#include "server/ingest/log_files.h"

struct log_tail {
    struct sink *sink;
    struct report log;
    struct log_files *files;
    struct log_bookmark *bookmark;
    struct train_reports reports; /* with its `sent` set */
    bool may_be_old_copy;         /* of files that have been read further elsewhere */
    bool holds_open_line;         /* leaves an unfinished last line for later */

    /* These start as zeros. */
    enum {
        TAIL_STARTING,
        TAIL_READING,
        TAIL_DONE,        /* or the files have a problem */
        TAIL_HOLDING,     /* all is sent but an unfinished line */
        TAIL_INTERRUPTED, /* the file was truncated meanwhile: open the files again */
    } state;
    int64_t sent; /* bytes */
    struct log_file *file;
    struct log_edges edges;
    struct buffer ahead; /* read, and not yet sent */
};

/* Sends one block at most. Call it until the state is past TAIL_READING, or stop at any time. It
 * fails only if the sink does. */
bool log_tail_step(struct log_tail *tail, struct error *err);

static inline bool log_tail_has_more(const struct log_tail *tail)
{
    return tail->state <= TAIL_READING;
}

void log_tail_release(struct log_tail *tail);
