#include "store/query/scope.h"

#include "store/query/index_choice.h"

struct query scope_query(struct db *db, const struct query *query, struct arena *arena)
{
    struct query scoped = *query;
    if (!db_team(db))
        return scoped;
    struct value *team = ARENA_NEW(arena, struct value, 1);
    *team = value_text(db_team(db));
    scoped.filters = NULL;
    scoped.filter_count = 0;
    for (size_t i = 0; i < query->filter_count; i++)
        query_add(&scoped, query->filters[i], arena);
    query_add(&scoped,
              (struct filter){FIELD_CLUSTER, .values = team, .count = 1, .names_teams = true,
                              .only_checks = query->cluster || query_named_clusters(query)},
              arena);
    return scoped;
}

void scope_add(struct sql *sql, struct db *db, const char *column)
{
    if (!db_team(db))
        return;
    sql_format(sql, " AND " SQL_UNINDEXED "%s IN (SELECT key FROM cluster_keys", column);
    sql_bind(sql, " WHERE team = ", value_text(db_team(db)));
    sql_add(sql, ")");
}
