#include "store/query/insights.h"

#include "store/query/scope.h"
#include "store/rows/counters.h"

bool select_diagnosis_counts(struct db *db, const struct kind *kind,
                             void (*visit)(void *context, const struct diagnosis_count *count),
                             void *context, struct error *err)
{
    SCOPED(sql) sql = {0};
    sql_bind(&sql, "SELECT grouped, status, sum(total) FROM counters WHERE job = '' AND kind = ",
             value_text(kind->name));
    sql_format(&sql, " AND level = %d", db_team(db) ? DIAGNOSED_IN_CLUSTER : DIAGNOSED_EVERYWHERE);
    scope_add(&sql, db, "cluster");
    sql_add(&sql, " GROUP BY 1, 2 ORDER BY 1, 2");
    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row))
        visit(context, &(struct diagnosis_count){stmt_value(&row, 0).text, stmt_value(&row, 1).text,
                                                 stmt_value(&row, 2).integer});
    return stmt_finish(&row, err);
}
