#include "store/query/bounds.h"

#include "store/query/index_choice.h"
#include "store/query/where.h"

/* A record that was alive since a time is open, or began at most the longest span before it. */
static void add_earliest_alive(struct sql *sql, const struct query *query)
{
    const char *table = query->kind->name;
    sql_bind(sql, "(SELECT min(bound) FROM (SELECT ", query->since);
    sql_bind(sql, " AS bound UNION ALL SELECT ", query->since);
    sql_format(sql,
               " - (SELECT max(end_time - sort_time) FROM %s)"
               " UNION ALL SELECT min(sort_time) FROM %s WHERE phase = 0) AS bounds)",
               table, table);
}

static void add_edge_of_clusters(struct sql *sql, const struct query *query,
                                 const struct filter *clusters, bool is_upper)
{
    const char *edge = is_upper ? "max" : "min";
    sql_format(sql,
               "(SELECT %s((SELECT %s(sort_time) FROM %s WHERE cluster = c.key))"
               " FROM cluster_keys c WHERE c.key IN ",
               edge, edge, query->kind->name);
    where_add_cluster_keys(sql, clusters);
    sql_add(sql, ")");
}

void bounds_list(struct sql *sql, const char *before, const struct query *query, bool is_upper)
{
    /* A record that has a start is sorted by it. */
    for (size_t i = 0; i < query->filter_count; i++)
        if (query->filters[i].field == FIELD_START_TIME &&
            query->filters[i].comparison == (is_upper ? IS_AT_MOST : IS_AT_LEAST))
            sql_bind(sql, before, query->filters[i].values[0]);
    if (!is_upper && value_is_set(query->since) && query->kind->has_span_indexes) {
        sql_add(sql, before);
        add_earliest_alive(sql, query);
    }
    const struct filter *clusters = query_named_clusters(query);
    if (clusters && (query_spans_clusters(query) || query_index_ranges(query))) {
        sql_add(sql, before);
        add_edge_of_clusters(sql, query, clusters, is_upper);
    }
}

/* An index takes only one bound on each side, and a page's own are the tightest. */
static bool is_bounded_by_the_page(const struct query *query, bool is_upper)
{
    const bool starts_there = query->order.descending == is_upper;
    return starts_there ? query->after && query->order.field == FIELD_START_TIME
                        : query_index_ranges(query) != NULL;
}

void bounds_add(struct sql *sql, const struct query *query)
{
    /* Pages by id are walked to the end, and each would sort all that the bounds leave. */
    if (query->limit && query->order.field == FIELD_ID)
        return;
    if (!is_bounded_by_the_page(query, false))
        bounds_list(sql, " AND t.sort_time >= ", query, false);
    if (!is_bounded_by_the_page(query, true))
        bounds_list(sql, " AND t.sort_time <= ", query, true);
}
