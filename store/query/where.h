/* The one place where a query's conditions become SQL. The table's alias is `t`. */
#pragma once

#include "store/query/query.h"
#include "store/rows/rows.h"

enum source_table { FROM_RECORDS, FROM_COUNTERS };

/* Adds " AND ..." for each condition. */
void where_add(struct sql *sql, const struct query *query, enum source_table table);

/* Adds the expression for a field's value. */
void where_add_field(struct sql *sql, const struct query *query, field_id field,
                     enum source_table table);

/* Adds the expression for the member_key() of a field's member. */
void where_add_member(struct sql *sql, const struct kind *kind, field_id field, const char *name);

/* Whether it asks by id. That leaves few rows, which are better sorted than found in
 * order among all the others. */
bool where_is_narrow(const struct query *query);

/* Whether the index that leads holds the records of every cluster. */
bool where_spans_clusters(const struct query *query);

/* For a page in order of time: the filter whose index leads, if that index has a range for each
 * of what may be several values, namely statuses or the clusters of a name. Otherwise NULL. */
const struct filter *where_index_ranges(const struct query *query);

/* A table with a row for each range. Inside its scope, a query whose `one_index_range_of` is that
 * filter matches only the row's. */
void where_add_index_ranges(struct sql *sql, const struct filter *filter);

/* The filter that confines the query to some clusters, or NULL. */
const struct filter *where_named_clusters(const struct query *query);

/* A subquery for the keys of the clusters that the filter names, by id or by name. */
void where_add_cluster_keys(struct sql *sql, const struct filter *filter);
