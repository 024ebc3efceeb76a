/* The replies that KubeRay saved of one session, on their way to a sink. */
#pragma once

#include "server/ingest/files.h"
#include "server/ingest/sink.h"

/* All zeroes is none. */
struct replies {
    struct reply_events *files;
    size_t count;
    const char *session;
    int64_t latest; /* of the times that they state */
    struct arena arena;
};

/* Borrows the file. */
bool replies_read(struct replies *replies, const struct file *file, struct stream *contents,
                  struct error *err);

/* A reply is the last that was fetched, and has no time. So they are sent as of the last moment
 * that is known of the session, which sending them leaves as it is. Afterwards there are none. */
bool replies_send(struct replies *replies, struct sink *sink, struct error *err);

void replies_release(struct replies *replies);
