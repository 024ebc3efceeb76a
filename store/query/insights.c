#include "store/query/insights.h"

#include "store/query/scope.h"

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
