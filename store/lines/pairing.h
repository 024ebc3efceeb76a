/* Ray Train writes each message to its JSON log, and again bare to the process's stderr. Pairing
 * walks the two in step, and finds the lines that stderr has of its own, such as a segfault. */
#pragma once

#include "store/lines/sources.h"

/* Lines of stderr's own. Their times are held between those of the messages around them. */
struct own_run {
    int64_t from, to;
    int64_t floor, ceiling;
};

struct own_runs {
    struct own_run *items;
    size_t count;
};

/* Just after an echo, or at the start. Pairing can go on from here. */
struct pair_place {
    int64_t line;                 /* the next of stderr */
    int64_t twin_line, twin_part; /* the next of the JSON log */
    int64_t time;                 /* of the message */
};

struct pairing {
    struct own_runs runs;  /* from where it started */
    struct pair_place end; /* after the last echo */
    bool is_done;
};

/* Pairs the lines of stderr before `to`. With `enough`, it stops at the first echo after that many.
 */
bool pair_lines(struct db *db, const struct line_source *bare, struct pair_place start, int64_t to,
                int64_t enough, struct pairing *pairing, struct arena *arena, struct error *err);
