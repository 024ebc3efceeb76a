/* The one place where a query's conditions become SQL. The table's alias is `t`. */
#pragma once

#include "store/query/query.h"
#include "store/rows/rows.h"

enum source_table { FROM_RECORDS, FROM_COUNTERS };

/* Adds " AND ..." for each condition. */
/* A query that answers a request must have been through scope_query(). */
void where_add(struct sql *sql, const struct query *query, enum source_table table);

/* Adds the expression for a field's value. */
void where_add_field(struct sql *sql, const struct query *query, field_id field,
                     enum source_table table);

/* Adds the expression for the member_key() of a field's member. */
void where_add_member(struct sql *sql, const struct kind *kind, field_id field, const char *name);

/* Adds `before`, then " IN " and the filter's values. */
void where_add_list(struct sql *sql, const char *before, const struct filter *filter);

/* A table with a row for each of query_index_ranges(). Inside its scope, a query whose
 * `one_index_range_of` is that filter matches only the row's. */
void where_add_index_ranges(struct sql *sql, const struct filter *filter);

/* A subquery for the keys of the clusters that the filter names, by id or by name. */
void where_add_cluster_keys(struct sql *sql, const struct filter *filter);
