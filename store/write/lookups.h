/* Looks many keys up in one statement, since each statement may be a round trip. For the store's
 * own use. */
#pragma once

#include "store/db/sql.h"

enum { KEYS_PER_LOOKUP = 128 };

/* What the last three mean is up to the statement. */
struct lookup_key {
    int64_t cluster;
    struct value text;
    int64_t number, time;
};

/* `select` reads the keys from the table `k`, whose columns are their members and `place`, from 0.
 * It takes up to KEYS_PER_LOOKUP of them. `sql` is scratch space. */
struct stmt lookup_start(struct db *db, struct sql *sql, const struct lookup_key *keys,
                         size_t count, const char *select);

/* The rows `t` of a table that are in the key's cluster and meet a condition, which follows. An
 * index must serve that condition. */
#define LOOKUP_IN(table) \
    " FROM k CROSS JOIN " table " t WHERE " SQL_UNINDEXED "t.cluster = k.cluster AND "

/* For ids that repeat in every cluster, so that their index has the cluster next. */
#define LOOKUP_IN_CLUSTER(column)                                                     \
    "t." column " = k.text AND (t." column ", t.cluster) BETWEEN (k.text, k.cluster)" \
    " AND (k.text, k.cluster)"

/* For a column that IS_ABRIDGED. */
#define LOOKUP_ABRIDGED(column)                                       \
    "substr(t." column ", 1, 8) = substr(k.text, 1, 8) AND t." column \
    " IS NOT NULL AND " SQL_UNINDEXED "t." column " = k.text"
