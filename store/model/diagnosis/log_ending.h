/* What one process's lines say of how it ended. Pure. */
#pragma once

#include "store/model/diagnosis/traceback.h"

struct log_ending {
    struct exception exception; /* with no progress after it */
    struct exception survived;  /* the last one that progress did follow */
    struct clue error;          /* the most telling other line with no progress after it */
    struct clue crash_site;     /* the innermost frame of a crash */
    struct clue first_words, last_progress;
    struct clue last_words; /* before any error */
    struct error_details details;
    int64_t step; /* the last that it reached, or -1 */
    bool has_crashed;
    bool has_vanished; /* Ray found it gone, or not answering */
    bool has_diverged; /* its last loss was not finite */
};

/* Takes a process's lines in order. */
struct ending_reader;

struct ending_reader *ending_reader_new(const struct rulebook *book, struct arena *arena);

/* Borrows both. `text` is the line without its prefix, and `line` may be NULL. */
void ending_read(struct ending_reader *reader, const char *text, const struct output_line *line);

/* The next line says why the process failed, even if it names no exception. */
void ending_expect_error(struct ending_reader *reader);

/* Of the lines so far, which end there. A NULL reader gives an empty ending. */
const struct log_ending *ending_finish(struct ending_reader *reader);
