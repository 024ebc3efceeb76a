/* The one write path. Every feed's reports go through a transaction, which folds them into their
 * records and keeps counters, jobs, clusters and inference in step. */
#pragma once

#include "store/base/error.h"
#include "store/model/record.h"

struct db;
struct txn;

/* The same for the whole transaction. */
int64_t txn_now(const struct txn *txn);

/* Has this write run again in a later transaction, so that long work lets other writes by. It is
 * done after the first run that does not ask for this. */
void txn_continue_later(struct txn *txn);

/* Makes ready for a transaction that will take many batches. */
bool txn_expect_bulk(struct txn *txn, struct error *err);

/* Whether this write's last run was rolled back, and is now being repeated. */
bool txn_is_retry(const struct txn *txn);

/* From now on this write sees only the team's clusters, and is ERROR_FORBIDDEN if it reports on
 * another. NULL is every team, as at the start of each write. */
void txn_act_for(struct txn *txn, const char *team);

/* What a report borrows must last until the transaction ends, or lets go of it. */
bool txn_report(struct txn *txn, const struct report *report, struct error *err);

/* Leaves out what would bring back pruned records, and counts those events in `batch->expired`. */
bool txn_report_batch(struct txn *txn, struct batch *batch, struct error *err);

/* Writes what was reported so far, and borrows nothing of it any longer. */
bool txn_let_go(struct txn *txn, struct error *err);

/* Writes what was reported so far, with what follows from it, and gives the connection, so that
 * queries can see it. */
bool txn_reader(struct txn *txn, struct db **db, struct error *err);

/* Concludes that a cluster is over, as of the last we heard from it. One that is unknown, or is
 * ENDED already, is left as it is. */
bool txn_end_cluster(struct txn *txn, const char *cluster, const char *status, const char *reason,
                     struct error *err);

/* Keeps a cluster that is over from being revived by reports up to `time`, which only remark on its
 * past. Call it before making them. */
bool txn_keep_cluster_ended(struct txn *txn, const char *cluster, int64_t time, struct error *err);

/* From now on inference waits for nothing: what was given a grace in the cluster is due at once. */
bool txn_stop_waiting(struct txn *txn, const char *cluster, struct error *err);
