/* Filters that find a record through others: attempts by their workers' hosts, and tasks by the
 * operator that they worked for. */
#pragma once

#include "store/db/sql.h"
#include "store/query/query.h"

#define SQL_WORKERS_ON_NODES \
    "workers w LEFT JOIN nodes n ON n.id = w.node_id AND n.cluster = w.cluster"
#define SQL_HOST "COALESCE(n.hostname, w.node_ip, n.node_ip)"

/* A worker's id starts with its attempt's, so the index of ids finds them. */
#define SQL_WORKER_OF(attempt)                                      \
    "w.id > " attempt ".id || '.' AND w.id < " attempt ".id || '/'" \
    " AND w.attempt_id = " attempt ".id AND " SQL_UNINDEXED "w.cluster = " attempt ".cluster"

/* The calls to the actors of a `pool` carry no operator's id. Only the task that made each does. */
#define SQL_CALL_TO_POOL(task)                                                              \
    "substr(" task ".actor_id, 1, 8) = substr(pool.actor_id, 1, 8) AND " task               \
    ".actor_id IS NOT NULL AND " SQL_UNINDEXED task                                         \
    ".actor_id = pool.actor_id AND " SQL_UNINDEXED task ".cluster = pool.cluster AND " task \
    ".operator_id IS NULL"

/* By the name of its parameter. RELATION_NONE if the kind has none such. */
enum relation relation_named(const struct kind *kind, const char *name);

/* NULL if it has none. */
const char *relation_name_of(const struct kind *kind);

/* Adds the condition that `t` is so related to any of the filter's values. */
void relation_add_match(struct sql *sql, const struct filter *filter);
