/* Removing old records, or a whole cluster, in steps that let other writes by. */
#pragma once

#include <stdatomic.h>

#include "store/retention/expiry.h"
#include "store/store.h"

/* Where a walk has got to. It holds no pointers, so that a step can be taken again from a copy. */
struct prune_progress {
    char cluster[MAX_ID_SIZE + 1];
    enum prune_stage {
        PRUNE_UNPARSED,
        PRUNE_NEXT_CLUSTER,
        PRUNE_RECORDS,
        PRUNE_REMAINS,
        PRUNE_DONE
    } stage;
    size_t kind;
    int64_t after_time;
    char after_id[MAX_ID_SIZE + 1];
    bool cluster_has_expired, keeps_some;
    bool is_gone; /* the cluster has no record, but a feed has left notes on it since */
    int walks;    /* of a deletion, that left something */
    int64_t removed[MAX_KINDS]; /* as all_kinds lists them */
};

struct prune {
    struct cutoffs cutoffs; /* Either: what has expired by these. */

    /* Or: all of this cluster, and with `forgets` its watermarks too. */
    const char *cluster;
    bool forgets;

    bool is_dry_run;
    const atomic_bool *stop; /* optional: ends it after the step in hand */

    struct prune_progress progress, before_step;
};

/* How long to keep what has ended. 0 is for ever, and for the last two as long as `records`. */
struct retain {
    int64_t records, tasks, logs;
};

/* 0 if everything is kept. */
int64_t retain_shortest(struct retain retain);

/* An error starts with "tasks: " or "logs: ", for the caller to complete as the name of a setting.
 */
bool prune_plan(struct prune *prune, struct retain retain, int64_t now, struct error *err);

/* A write_function that goes on, a transaction at a time, until the prune is done. */
bool prune_write(void *prune, struct txn *txn, struct error *err);

/* A dry run that needs no writer. */
bool prune_count(struct prune *prune, struct store *store, struct error *err);

/* Whether an earlier transaction has committed a step. */
bool prune_has_begun(const struct prune *prune, const struct txn *txn);
bool prune_is_done(const struct prune *prune);

/* Whether a deletion gave up, since new events kept arriving. */
bool prune_was_outrun(const struct prune *prune);

bool prune_has_watermarks(struct db *db, const char *cluster, bool *has_some, struct error *err);

/* Of the kinds that users see. */
bool prune_shows(const struct kind *kind);
int64_t prune_total(const struct prune *prune);
