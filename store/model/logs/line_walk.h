/* The lines of a text, each with its time: the latest that it, its mark or any line before it
 * states. That does not depend on where the log is cut into chunks. Pure. */
#pragma once

#include "store/model/logs/stamp.h"
#include "store/model/logs/text.h"

/* Gives `written` to each mark that lacks it. The result has marks of its own. */
struct log_text log_text_date(const struct log_text *text, struct arena *arena);

struct line_walk {
    const struct log_text *text;
    int64_t time; /* at first, that of the text before */
    struct line_stamp stamp;
    size_t at, size; /* without the newline */

    size_t next, mark;
};

bool line_walk_next(struct line_walk *walk);
