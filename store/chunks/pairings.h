/* How far a stderr has been paired with the JSON log that it echoes, and what was found: see
 * store/lines/pairing.h. All of it can be worked out again from the two logs. */
#pragma once

#include "store/chunks/chunks.h"

/* Just after an echo, or at the start. Pairing can go on from here. */
struct pair_place {
    int64_t line;                               /* the next of stderr */
    int64_t counterpart_line, counterpart_part; /* the next of the JSON log */
    int64_t time;                               /* of the message */
};

/* Lines of stderr's own. Their times are held between those of the messages around them. */
struct own_run {
    int64_t from, to;
    int64_t floor, ceiling;
};

static inline int64_t own_run_time(const struct own_run *run, int64_t time)
{
    return MAX(run->floor, MIN(time, run->ceiling));
}

struct own_runs {
    struct own_run *items;
    size_t count;
};

struct log_pair {
    struct chunk_owner bare;
    const char *counterpart_id;
};

/* The last stored place that is not past the line; all zeroes if there is none. */
bool pairings_find_place(struct db *db, struct log_pair pair, int64_t line,
                         struct pair_place *place, struct error *err);

/* In order: all the runs that reach into the lines from `from` to before `to`, and perhaps more. */
bool pairings_select(struct db *db, struct log_pair pair, int64_t from, int64_t to,
                     struct own_runs *runs, struct arena *arena, struct error *err);

/* The runs since the last stored place. */
bool pairings_insert(struct db *db, struct log_pair pair, struct own_runs runs,
                     struct pair_place end, struct error *err);

/* Whichever of a pair the log is. */
bool pairings_delete(struct db *db, struct chunk_owner log, struct error *err);
