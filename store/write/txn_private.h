/* A transaction, as the store itself sees it. */
#pragma once

#include "store/write/analysis.h"
#include "store/write/log_links.h"
#include "store/write/rechecks.h"
#include "store/write/status_changes.h"
#include "store/write/txn.h"
#include "store/write/watermarks.h"

struct txn {
    struct workset set;
    struct recheck_times times;
    struct map activity; /* the span of the reports' times, by cluster */
    struct analysis analysis;
    struct link_scope links;
    struct change_mask changed;
    struct known_watermarks watermarks;
    int64_t accepted, rejected, expired; /* events */
    int64_t max_log;
    size_t rechecks_left;
    bool added_unparsed;
    bool is_retry, has_more; /* of the write that is running */
    struct map admitted;     /* the clusters that it may write to, if it acts for a team */
    struct arena of_write;
};

bool txn_begin(struct txn *txn, struct db *db, struct recheck_times times, struct error *err);

/* Writes what was reported so far. No entry may be in use. */
bool txn_flush(struct txn *txn, struct error *err);

/* The same, if that has grown large. */
bool txn_bound_memory(struct txn *txn, struct error *err);

/* A log or a point shows that its cluster exists, but not when that was in use. */
bool txn_note_cluster_exists(struct txn *txn, const struct report *report, struct error *err);

/* Deletes the record at once. Nothing follows from that: what was concluded from it stands. */
bool txn_remove(struct txn *txn, const struct record *record, struct error *err);

/* Also holds the rechecks that are due, up to a bound, and says when the next one is. */
bool txn_commit(struct txn *txn, int64_t *next_recheck, struct error *err);

/* Rolls back, unless it was committed. */
void txn_release(struct txn *txn);
