/* Drives inference: a change queues a review of the records it bears on, in the same transaction,
 * so nothing is ever scanned for and a restart forgets nothing. For the store's own use. */
#pragma once

#include "store/base/timestamp.h"
#include "store/write/workset.h"

struct review_times {
    int64_t now;
    int64_t listening_since;
    int64_t grace;      /* between learning of evidence and acting on it */
    int64_t lost_after; /* of silence, before a cluster is ENDED or LOST; 0: never */
};

/* What to do if a review of the record is queued already. */
enum review_rule { REVIEW_AT, REVIEW_BY, REVIEW_UNLESS_QUEUED };

bool reviews_queue(struct workset *set, const struct entry *entry, enum review_rule rule,
                   int64_t due, struct error *err);

/* Queues what the change from `before` to the entry's saved state calls for. */
bool reviews_note_change(struct workset *set, const struct review_times *times, struct entry *entry,
                         const struct record *before, struct error *err);

/* Holds some of the reviews that are due, and leaves their changes in the workset. */
bool reviews_hold(struct workset *set, const struct review_times *times, size_t *held,
                  struct error *err);

/* Starts every wait afresh, since feeds could not reach us while we were down. */
bool reviews_restart(struct db *db, const struct review_times *times, struct error *err);
bool reviews_make_due(struct db *db, const char *cluster, struct error *err);

/* TIME_MAX if there are none. */
bool reviews_next_due(struct db *db, int64_t *due, struct error *err);
