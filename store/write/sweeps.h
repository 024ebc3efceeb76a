/* Queues rechecks of all the records that rest on one piece of evidence. A cluster can have
 * millions, so it goes a slice at a time, and the table `sweeps` says where to go on from. For the
 * store's own use. */
#pragma once

#include "store/write/workset.h"

/* The table of rechecks has the name that release 0.1.0 gave it. */
#define INTO_RECHECKS "INSERT INTO reviews (kind, cluster, id, due) "
#define OR_INSTEAD " ON CONFLICT (kind, cluster, id) DO UPDATE SET due = excluded.due"
#define OR_SOONER OR_INSTEAD " WHERE excluded.due < reviews.due"

/* Of the records of `kind` in the cluster whose `link` is `evidence`. */
struct sweep {
    const struct kind *kind;
    const char *cluster;
    field_id link;
    const char *evidence;
    int64_t due;
};

/* Takes the first slice, which is usually all. */
bool sweep_start(struct workset *set, const struct sweep *sweep, struct error *err);

/* Takes the next slice of one sweep that is due, if any is unfinished. */
bool sweeps_go_on(struct db *db, int64_t now, struct error *err);
