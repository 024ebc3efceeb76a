/* Text on its way into a log. It is cleaned and compressed before the writer sees it. */
#pragma once

#include "store/chunks/log_chunk.h"

enum { LOG_AT_END = -1 };

struct log_piece {
    struct report log;  /* which log, what is known of it, and when this was written */
    struct chunk chunk; /* with a source offset in the log, or LOG_AT_END; may have a count of 0 */
    bool is_posted;     /* so a gap before it is ERROR_CONFLICT, where a feed's is marked */
    struct log_text first_line; /* as it was given, if it may continue a stored one; or empty */
};

/* `offset` counts all the bytes that were ever written to the log before the text, so a repeat,
 * even in part, adds nothing. The text may start and end inside a line, or be empty. The report's
 * `bookmark` is the feed's own, and is stored with the end of the text. The batch borrows the
 * report's values, but not the text. */
void batch_add_log_text(struct batch *batch, struct report log, int64_t offset,
                        const struct log_text *text);
