/* Reads a log's text from some byte on, a chunk at a time. It goes by lines, which keep their
 * numbers when chunks are merged, so each step may have a snapshot of its own. */
#pragma once

#include "store/chunks/chunks.h"

struct log_reader {
    struct chunk_owner log;
    int64_t line;      /* the next, from 0 */
    int64_t skip;      /* bytes of text to leave out from there */
    int64_t remaining; /* bytes of text to give; 0 once it is done */
};

/* Of the text as it is stored. */
bool log_reader_start(struct db *db, struct log_reader *reader, const struct record *log,
                      int64_t offset, int64_t size, struct error *err);

bool log_reader_step(struct db *db, struct log_reader *reader, struct buffer *out,
                     struct error *err);
