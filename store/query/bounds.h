/* Bounds on `sort_time` that follow from a query's conditions. They change no answer, but let an
 * index skip the history that cannot match. */
#pragma once

#include "store/db/sql.h"
#include "store/query/query.h"

/* Adds " AND ..." for each. */
void bounds_add(struct sql *sql, const struct query *query);

/* Adds the value of each on one side, with `before` before it. */
void bounds_list(struct sql *sql, const char *before, const struct query *query, bool is_upper);
