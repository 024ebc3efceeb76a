/* What a team may see. A connection has the team, and every query on it that could reach more than
 * one cluster passes through here. It goes by the keys of clusters, and never by a name. */
#pragma once

#include "store/db/sql.h"
#include "store/query/query.h"

/* The query, with a filter on the connection's team if that has one. */
struct query scope_query(struct db *db, const struct query *query, struct arena *arena);

/* For SQL that is not built from a query: adds " AND ..." on a column that holds a cluster's key.
 */
void scope_add(struct sql *sql, struct db *db, const char *column);
