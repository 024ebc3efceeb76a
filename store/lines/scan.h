/* Reading the lines of one chunk. */
#pragma once

#include "store/lines/nearest.h"
#include "store/lines/pairing.h"
#include "store/lines/unpacked.h"
#include "store/model/logs/line.h"

/* What the reads of one snapshot share. */
struct line_reader {
    struct db *db;
    struct arena *arena; /* lasts as long as the sources */
    struct shown_line shown;
    struct unpacked recent[4]; /* the most recent first */
};

void line_reader_release(struct line_reader *reader);

struct line_test {
    unsigned levels;         /* 0: all */
    struct matcher *matcher; /* may be NULL */
};

/* Of the level and the text. The matcher's clock must be running. */
bool line_test_apply(struct line_test test, const struct line *line, bool *passes,
                     struct error *err);

/* The lines of a source that are in one chunk. */
struct line_stretch {
    struct line_source *source;
    int64_t from, to;
    struct own_runs runs; /* the only lines that show; each reaches into the stretch */
};

/* Offers those that are in the range and pass the test. */
bool scan_stretch(struct line_reader *reader, const struct line_stretch *stretch,
                  struct line_test test, struct nearest *nearest, struct error *err);
