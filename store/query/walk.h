/* Reading all the matches of a query, a page at a time.
 *
 * A page that starts from a cursor has to find its matches anew, and sort them all unless an index
 * has their order. A walk finds and sorts them once, and keeps eight bytes for each. */
#pragma once

#include "store/base/buffer.h"
#include "store/query/query.h"

/* Set the first two. The query's `limit` is for the whole walk, and its `byte_limit` for a page. */
struct walk {
    struct query query;
    bool spans_snapshots; /* so a record that no longer matches must be left out */

    bool has_begun;
    struct buffer serials;
    size_t next;
};

/* The page may be empty, and has no cursor. */
bool walk_next(struct db *db, struct walk *walk, struct page *page, struct arena *arena,
               struct error *err);
bool walk_is_done(const struct walk *walk);
void walk_release(struct walk *walk);
