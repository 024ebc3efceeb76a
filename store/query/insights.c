#include "store/query/insights.h"

#include "store/query/scope.h"
#include "store/query/where.h"

#define OF_ITS_RUN "a.run_id = t.id AND +a.cluster = t.cluster"

bool select_failures(struct db *db, const struct query *runs,
                     void (*visit)(void *context, const struct failure_row *row), void *context,
                     struct error *err)
{
    SCOPED(sql) sql = {0};
    const struct query scoped = scope_query(db, runs, &sql.arena);
    sql_add(
        &sql,
        "SELECT t.id, " SQL_CLUSTER_ID ", t.name, a.failure_cause, a.failure_signature, a.failure,"
        " COALESCE(n.hostname, a.failure_node_ip, n.node_ip), a.failed_gpu_hours,"
        " COALESCE(a.end_time, a.sort_time), a.failure_category, a.failure_blame, a.lost_gpu_hours"
        " FROM runs t CROSS JOIN attempts a" /* in this order */
        " LEFT JOIN nodes n ON n.id = a.failure_node_id AND n.cluster = a.cluster"
        " WHERE " OF_ITS_RUN " AND a.failure_cause IS NOT NULL");
    where_add(&sql, &scoped, FROM_RECORDS);
    /* A run that failed as one of its attempts did is counted there. */
    sql_add(
        &sql,
        " UNION ALL SELECT t.id, " SQL_CLUSTER_ID ", t.name, t.failure_cause, t.failure_signature,"
        " t.failure, NULL, NULL, COALESCE(t.end_time, t.sort_time), t.failure_category, "
        "t.failure_blame, NULL"
        " FROM runs t WHERE t.failure_cause IS NOT NULL AND NOT EXISTS (SELECT 1 FROM attempts a"
        " WHERE " OF_ITS_RUN " AND +a.failure_signature = t.failure_signature)");
    where_add(&sql, &scoped, FROM_RECORDS);
    sql_add(&sql, " ORDER BY 9 DESC, 1, 2");

    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row))
        visit(context,
              &(struct failure_row){stmt_value(&row, 0), stmt_value(&row, 1), stmt_value(&row, 2),
                                    stmt_value(&row, 3), stmt_value(&row, 4), stmt_value(&row, 5),
                                    stmt_value(&row, 6), stmt_value(&row, 7).real,
                                    stmt_value(&row, 8).integer, stmt_value(&row, 9),
                                    stmt_value(&row, 10), stmt_value(&row, 11).real});
    return stmt_finish(&row, err);
}

bool select_attempts_hosted(struct db *db, const struct query *runs,
                            void (*visit)(void *context, struct value host, int64_t attempts),
                            void *context, struct error *err)
{
    SCOPED(sql) sql = {0};
    const struct query scoped = scope_query(db, runs, &sql.arena);
    sql_add(&sql, "SELECT host, count(*) FROM (SELECT DISTINCT COALESCE(n.hostname, a.node_ip, "
                  "n.node_ip) AS host,"
                  " a.cluster, a.attempt_id FROM runs t JOIN workers a ON " OF_ITS_RUN
                  " LEFT JOIN nodes n ON n.id = a.node_id AND n.cluster = a.cluster WHERE TRUE");
    where_add(&sql, &scoped, FROM_RECORDS);
    sql_add(&sql, ") AS hosted GROUP BY host");

    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row))
        visit(context, stmt_value(&row, 0), stmt_value(&row, 1).integer);
    return stmt_finish(&row, err);
}

bool select_diagnosis_counts(struct db *db, const struct kind *kind,
                             void (*visit)(void *context, const struct diagnosis_count *count),
                             void *context, struct error *err)
{
    SCOPED(sql) sql = {0};
    sql_format(&sql,
               "SELECT failure_category, failure_blame, count(*) FROM %s"
               " WHERE failure_category IS NOT NULL",
               kind->name);
    scope_add(&sql, db, "cluster");
    sql_add(&sql, " GROUP BY 1, 2 ORDER BY 1, 2");
    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row))
        visit(context, &(struct diagnosis_count){stmt_value(&row, 0).text, stmt_value(&row, 1).text,
                                                 stmt_value(&row, 2).integer});
    return stmt_finish(&row, err);
}
