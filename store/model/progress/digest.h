/* What a run's analysis needs of a reporter's points, kept small however many they are. It is a
 * function of the set of points, so their order does not matter. Pure. */
#pragma once

#include "store/base/map.h"
#include "store/model/progress/periods.h"
#include "store/model/progress/point.h"
#include "store/model/record.h"

/* A gap is no stall unless it is so many times the usual one. */
enum { USUAL_GAPS_IN_A_STALL = 5 };

/* All zeroes is of no points. */
struct digest {
    struct map newest;     /* a struct point for each name */
    struct periods bursts; /* in which points came with no gap that could bear on a stall */

    /* The bursts are bounded. These are the gaps that had to be closed for that, the shortest. */
    int64_t closed_gaps, closed_time;
};

/* The longest gap that can neither be a stall nor put one off. */
int64_t burst_slack(int64_t stall_after);

void digest_add(struct digest *digest, const char *name, struct points points, int64_t slack,
                struct arena *arena);

/* Adds what a reporter's record has. The bursts are then in no order. */
void digest_read(struct digest *digest, const struct record *reporter, struct arena *arena);

/* About when the work for a reporter's first point began: a gap before it, if its gaps are long. 0
 * if it has no points. */
int64_t digest_work_start(const struct record *reporter);

/* Fills a reporter's `values`. */
void digest_write(struct digest *digest, int64_t slack, struct value *values, struct arena *arena);

/* The newest point of all; NULL if there is none. */
const struct point *digest_newest(const struct digest *digest);

/* Each name's newest value, as a JSON object in the order of the names. */
struct value digest_metrics(const struct digest *digest, struct arena *arena);

/* A reporter's `unwatched`, which is bounded too. Reading adds to `periods`, in no order. */
void unwatched_read(struct periods *periods, const struct record *reporter, struct arena *arena);
struct value unwatched_write(struct periods periods, struct arena *arena);
