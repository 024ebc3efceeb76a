/* Bounds on `sort_time` that follow from a query's conditions. They change no answer, but let an
 * index skip the history that cannot match. */
#pragma once

#include "store/query.h"
#include "store/sql.h"

/* `spans_clusters`: the index that leads holds the records of every cluster, in order of time. */
void bounds_add(struct sql *sql, const struct query *query, bool spans_clusters);
