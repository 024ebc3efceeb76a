/* How far each cluster has been pruned, so that a feed which starts over brings nothing back. For
 * the store's own use. */
#pragma once

#include "store/write/workset.h"

/* 0 where nothing has been pruned. */
struct watermarks {
    int64_t records, tasks;
};

int64_t *watermark_for(struct watermarks *marks, const struct kind *kind);

bool watermarks_load(struct db *db, const char *cluster, struct watermarks *marks,
                     struct error *err);
bool watermarks_raise(struct db *db, const char *cluster, struct watermarks marks,
                      struct error *err);
bool watermarks_forget(struct db *db, const char *cluster, struct error *err);

/* The marks that a transaction has read. All zeroes is none. */
struct known_watermarks {
    struct map by_cluster;
    struct arena arena;
};

/* Whether the report is no newer than its watermark, and would start a record that no other needs.
 */
bool watermarks_judge(struct known_watermarks *known, struct workset *set,
                      const struct report *report, bool *is_expired, struct error *err);
void known_watermarks_release(struct known_watermarks *known);
