/* Which index should lead a query. Without statistics a planner takes any for as good as another.
 */
#pragma once

#include "store/query/query.h"

enum selectivity { BY_NOTHING, BY_CLUSTER, BY_STATUS, BY_GROUP, BY_JOB, BY_LINK, BY_ID };

enum selectivity selectivity_of(const struct kind *kind, const struct filter *filter);
enum selectivity best_selectivity(const struct query *query);

/* Whether a condition of that selectivity should use its index, given the query's `best`. */
bool index_may_serve(const struct query *query, enum selectivity best,
                     enum selectivity selectivity);

/* Whether it asks by id. That leaves few rows, which are better sorted than found in
 * order among all the others. */
bool query_is_narrow(const struct query *query);

/* Whether one index both finds its records and has them by id, however few they are. */
bool query_has_index_in_order(const struct query *query);

/* Whether the index that leads holds the records of every cluster. */
bool query_spans_clusters(const struct query *query);

/* For a page in order of time: the filter whose index leads, if that index has a range for each
 * of what may be several values, namely statuses or the clusters of a name. Otherwise NULL. */
const struct filter *query_index_ranges(const struct query *query);

/* The filter that confines the query to some clusters, or NULL. */
const struct filter *query_named_clusters(const struct query *query);

bool filter_has_null(const struct filter *filter);
bool finds_a_job_by_driver(const struct kind *kind, field_id field);
bool names_groups_loosely(const struct kind *kind, const struct filter *filter);
