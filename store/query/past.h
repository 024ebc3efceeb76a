/* A query of a past moment: the records that were open then, each with the status that it had.
 *
 * That status is in a record's history, which SQL cannot read. So the records are found and judged
 * first, and later statements are handed the result, to filter, sort and count by. */
#pragma once

#include "store/db/sql.h"
#include "store/query/query.h"

/* Makes it a query of that moment. Call it once it has all of its conditions, on the snapshot that
 * is to answer it. Its kind needs the index KIND_by_magnitude. */
bool query_go_back(struct db *db, struct query *query, int64_t time, struct arena *arena,
                   struct error *err);

/* Adds " AND ..." for being open then. */
void past_add_condition(struct sql *sql, const struct query *query);

/* Adds the expression for the status then. */
void past_add_status(struct sql *sql, const struct query *query);

/* Gives one of the query's matches the status that it had. */
void past_restate(const struct past *past, struct record *record);
