/* Reads the text that stands for a span of a log's source, a chunk at a time. Each step may have a
 * snapshot of its own, and a span that is done may be given a later end. */
#pragma once

#include "store/chunks/chunks.h"

struct log_span {
    struct chunk_owner log;
    int64_t from, to; /* source offsets of what is left */
    int64_t line;     /* nothing is left before this one, from 0 */
};

static inline bool log_span_is_done(const struct log_span *span)
{
    return span->from >= span->to;
}

/* Keeps no more than the last `tail` lines of it. */
bool log_span_start(struct db *db, struct log_span *span, const struct record *log, int64_t from,
                    int64_t to, int64_t tail, struct error *err);

bool log_span_step(struct db *db, struct log_span *span, struct buffer *out, struct error *err);
