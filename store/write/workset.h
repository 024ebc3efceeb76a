/* The records that a transaction has in hand. Many reports on one record cost one read and one
 * write. For the store's own use. */
#pragma once

#include "store/rows/counters.h"
#include "store/rows/rows.h"
#include "store/write/diagnosis_queue.h"

struct entry {
    struct row_key key;
    struct record record;
    struct record stored; /* as its row has it; its history is not to be read */
    bool unfolded;        /* the history is ahead of the values */
    bool unsaved;
    bool has_stale_earlier;     /* what it had set aside is back in its history, or is to go */
    bool needs_drivers;         /* a job whose drivers, or own reports, have changed */
    bool has_new_progress;      /* a run whose reporters or checkpoints have changed */
    int64_t stored_change_time; /* of the last transition that its row has */
    int64_t stored_restarts;    /* see store/model/notices.h */
    struct entry *next_unsaved;
};

struct workset {
    struct db *db;
    int64_t now; /* 0 outside a transaction of the writer's, and nobody is then told of changes */
    struct arena arena;
    struct map entries, clusters;
    struct map_entry *last_cluster;
    struct map compressed; /* see store/rows/columns.h */
    struct entry *first_unsaved, *last_unsaved;
    struct counters counters;
    struct new_evidence evidence;
    struct buffer scratch;
    struct sql sql;
};

/* Gives an entry even for a record that does not exist: its history is then empty. So is that
 * of a damaged record, which is logged, counts as absent, and is never saved unless removed. */
bool workset_get(struct workset *set, const struct kind *kind, const char *cluster, const char *id,
                 struct entry **entry, struct error *err);

/* False only if the cluster has no record of the kind, which spares many a search. */
bool workset_may_have(struct workset *set, const struct kind *kind, const char *cluster,
                      bool *may_have, struct error *err);

struct record_name {
    const struct kind *kind;
    const char *cluster, *id;
};

/* Where each statement is a round trip, gets these in a few, ahead of need. */
bool workset_fetch(struct workset *set, const struct record_name *names, size_t count,
                   struct error *err);

/* Call after changing the entry's history. */
void workset_touch(struct workset *set, struct entry *entry);

/* Adds the report to its history, and touches it if that is new. May be ERROR_DAMAGED. */
bool workset_add(struct workset *set, struct entry *entry, const struct report *report,
                 bool *is_new, struct error *err);

/* Empties its history, whether or not that could be read. Says whether there was any. */
bool workset_erase(struct entry *entry);

/* The record, folded if need be; NULL if it does not exist. */
const struct record *workset_record(struct workset *set, struct entry *entry);

/* The entry that has waited longest to be saved, or NULL. */
struct entry *workset_take_unsaved(struct workset *set);

/* Writes its row, and notes the change in the counters, the evidence and the outbox. */
bool workset_save(struct workset *set, struct entry *entry, struct error *err);

/* Drops every entry, saved or not. */
void workset_clear(struct workset *set);
void workset_release(struct workset *set);
