#include "store/bounds.h"

#include "store/where.h"

/* A record that was alive since a time is open, or began at most the longest span before it. */
static void add_earliest_alive(struct sql *sql, const struct query *query)
{
    const char *table = query->kind->name;
    sql_bind(sql, " AND t.sort_time >= (SELECT min(bound) FROM (SELECT ", query->since);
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
    sql_format(
        sql,
        " AND t.sort_time %s (SELECT %s((SELECT %s(sort_time) FROM %s WHERE cluster = c.key))"
        " FROM cluster_keys c WHERE c.key IN ",
        is_upper ? "<=" : ">=", edge, edge, query->kind->name);
    where_add_cluster_keys(sql, clusters);
    sql_add(sql, ")");
}

/* A record that has a start is sorted by it. */
static void add_range_of_starts(struct sql *sql, const struct query *query, enum comparison side)
{
    for (size_t i = 0; i < query->filter_count; i++)
        if (query->filters[i].field == FIELD_START_TIME && query->filters[i].comparison == side)
            sql_bind(sql, side == IS_AT_MOST ? " AND t.sort_time <= " : " AND t.sort_time >= ",
                     query->filters[i].values[0]);
}

static void add_side(struct sql *sql, const struct query *query, enum comparison side,
                     bool spans_clusters)
{
    /* A cursor is a tighter bound, and an index takes only one on each side. */
    if (query->after && query->order.field == FIELD_START_TIME &&
        query->order.descending == (side == IS_AT_MOST))
        return;
    add_range_of_starts(sql, query, side);
    if (side == IS_AT_LEAST && value_is_set(query->since) && query->kind->has_span_indexes)
        add_earliest_alive(sql, query);
    const struct filter *clusters = spans_clusters ? where_named_clusters(query) : NULL;
    if (clusters)
        add_edge_of_clusters(sql, query, clusters, side == IS_AT_MOST);
}

void bounds_add(struct sql *sql, const struct query *query, bool spans_clusters)
{
    /* Pages by id are walked to the end, and each would sort all that the bounds leave. */
    if (query->limit && query->order.field == FIELD_ID)
        return;
    add_side(sql, query, IS_AT_LEAST, spans_clusters);
    add_side(sql, query, IS_AT_MOST, spans_clusters);
}
