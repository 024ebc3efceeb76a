#include "store/query/operator_work.h"

#include "store/query/relations.h"

#define RAN_UNTIL "CASE WHEN t.phase = 0 THEN ?3 ELSE t.end_time END"
#define TOTALS                                                                        \
    "SELECT count(*), count(CASE WHEN t.status = 'FAILED' THEN 1 END),"               \
    " sum(CASE WHEN " RAN_UNTIL " > t.start_time THEN (" RAN_UNTIL " - t.start_time)" \
    " / CAST(1e9 AS FLOAT) END)"
#define OF_THE_OPERATOR(table)                                   \
    " WHERE " table ".operator_id = ?1 AND " SQL_UNINDEXED table \
    ".cluster = (SELECT key FROM cluster_keys WHERE id = ?2)"

bool select_operator_work(struct db *db, const struct record *stage, int64_t now,
                          struct operator_work *work, struct error *err)
{
    static const char sql[] = TOTALS " FROM tasks t" OF_THE_OPERATOR(
        "t") " UNION ALL " TOTALS
             " FROM (SELECT DISTINCT c.actor_id, c.cluster FROM tasks c" OF_THE_OPERATOR(
                 "c") " AND c.actor_id IS NOT NULL) AS pool CROSS JOIN tasks t"
                      " WHERE " SQL_CALL_TO_POOL("t");
    *work = (struct operator_work){0};
    SCOPED(stmt) row = stmt_start(
        db, sql, ARGS(stage->values[FIELD_ID], stage->values[FIELD_CLUSTER], value_int(now)));
    while (stmt_next(&row)) {
        work->tasks += stmt_value(&row, 0).integer;
        work->failed += stmt_value(&row, 1).integer;
        work->seconds += stmt_value(&row, 2).real;
    }
    return stmt_finish(&row, err);
}
