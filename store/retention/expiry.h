/* Whether retention may remove a record. For the store's own use. */
#pragma once

#include "store/base/map.h"
#include "store/query/query.h"

/* What was last heard of before these times is old; 0 keeps everything. */
struct cutoffs {
    int64_t records, tasks, logs;
    int64_t now; /* set for each step; it tells which times are from a wrong clock */
};

int64_t cutoff_for(struct cutoffs cutoffs, const struct kind *kind);

/* Over, and old. It must have been read with its history. */
bool has_expired(struct cutoffs cutoffs, const struct record *record);

struct expiry {
    struct db *db;
    struct cutoffs cutoffs;
    struct arena *arena;
    struct map owners; /* whether each that was looked at may go */
};

/* It may if it has expired, and nothing that stays owns it or rests on it. */
bool expiry_judge(struct expiry *expiry, const struct record *record, bool *may_go,
                  struct error *err);
