/* The log of changes of status, written in the transactions that make them. Each listener
 * reads it from its own cursor when its socket has room, so nothing queues for a slow one. */
#pragma once

#include "store/model/change_mask.h"
#include "store/query/query.h"

/* Whether its records' changes are logged. */
bool changes_cover(const struct kind *kind);

struct change {
    int64_t serial;
    const struct kind *kind;
    const char *cluster, *id, *status, *previous_status;
    bool is_inferred;
    int64_t time;         /* of the commit */
    struct value stalled; /* null unless that is what changed */
};

struct change_query {
    int64_t after;
    kind_set kinds;
    struct filter clusters; /* no values: all of them */
};

struct change_page {
    struct change *changes;
    size_t count;
    int64_t read_to; /* the next query's `after` */
    bool is_latest;
};

bool changes_latest(struct db *db, int64_t *serial, struct error *err);

/* Both are ERROR_EXPIRED if a change that the query asks for is no longer there, or `after` is from
 * another database. */
bool changes_check_cursor(struct db *db, const struct change_query *query, struct error *err);
bool changes_select(struct db *db, const struct change_query *query, struct change_page *page,
                    struct arena *arena, struct error *err);

/* Adds what changed after `serial` to the mask, and moves `serial` on. */
bool changes_read_mask(struct db *db, int64_t *serial, struct change_mask *changed,
                       struct error *err);
