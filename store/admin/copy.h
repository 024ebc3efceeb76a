/* Copies a whole database into an empty one, of either engine. */
#pragma once

#include "store/write/scrub.h"

struct copy {
    const char *from, *to;
    void (*progress)(void *context, int64_t done, int64_t total); /* in rows */
    void *context;
    struct scrubber scrubber; /* as in store_options */

    int64_t rows;
    bool was_there; /* the target already held the copy */
};

/* It is one transaction, so an interruption leaves the target empty. No server may be using either.
 * The source stays as it is, even if it is of an older release. */
bool copy_run(struct copy *copy, struct error *err);

/* Every table, by the columns of its primary key. */
struct table {
    const char *name;
    const char *key;
};

size_t copy_tables(struct table **tables, struct arena *arena);

/* Adds its rows to those of `to`, inside the caller's transactions. */
bool copy_table(const struct table *table, struct db *from, struct db *to, struct error *err);
