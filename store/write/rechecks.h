/* Drives inference: a change queues a recheck of the records it bears on, in the same transaction,
 * so nothing is ever scanned for and a restart forgets nothing. For the store's own use. */
#pragma once

#include "store/base/timestamp.h"
#include "store/write/analysis_scope.h"

struct recheck_times {
    int64_t now;
    int64_t listening_since;
    int64_t grace;       /* between learning of evidence and acting on it */
    int64_t lost_after;  /* of silence, before a cluster is ENDED or LOST; 0: never */
    int64_t stall_after; /* without progress, before a run is stalled; 0: never */
};

/* What to do if a recheck of the record is queued already. */
enum recheck_rule { RECHECK_AT, RECHECK_BY, RECHECK_UNLESS_QUEUED };

bool rechecks_queue(struct workset *set, const struct entry *entry, enum recheck_rule rule,
                    int64_t due, struct error *err);

/* Has the run analysed again when its silence may have become a stall. This is a recheck apart, so
 * that it cuts no grace short. */
bool rechecks_queue_stall(struct workset *set, const struct entry *run, int64_t due,
                          struct error *err);

/* Queues what the change from `before` to the entry's saved state calls for. */
bool rechecks_note_change(struct workset *set, const struct recheck_times *times,
                          struct entry *entry, const struct record *before, struct error *err);

/* Holds up to `limit` of the rechecks that are due, and leaves their changes in the workset, and
 * the runs that may have stalled in `analysis`. */
bool rechecks_hold(struct workset *set, const struct recheck_times *times,
                   struct analysis *analysis, size_t limit, size_t *held, struct error *err);

/* Starts every wait afresh, since feeds could not reach us while we were down. */
bool rechecks_restart(struct db *db, const struct recheck_times *times, struct error *err);
bool rechecks_make_due(struct db *db, const char *cluster, struct error *err);

/* TIME_MAX if there are none; 0 while a sweep has more to queue. */
bool rechecks_next_due(struct db *db, int64_t *due, struct error *err);
