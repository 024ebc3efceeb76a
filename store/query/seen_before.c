#include "store/query/seen_before.h"

#include "store/model/kinds.h"
#include "store/query/scope.h"
#include "store/rows/rows.h"

enum { MOST_LISTED = 5 };

#define FAILED_AT "COALESCE(t.end_time, t.sort_time)"

#define SIGNED(table, condition) " FROM " table " t WHERE " condition "t.failure_signature = "

struct failure_source {
    const struct kind *kind;
    const char *columns; /* run_id, name and node_ip */
    const char *rows;
};

static const struct failure_source sources[] = {
    {&attempt_kind,
     "t.run_id, (SELECT name FROM runs r WHERE r.id = t.run_id AND r.cluster = t.cluster),"
     " t.failure_node_ip",
     SIGNED("attempts", "")},
    {&run_kind, "t.id, t.name, NULL",
     SIGNED("runs", "NOT EXISTS (SELECT 1 FROM attempts a WHERE a.run_id = t.id"
                    " AND " SQL_UNINDEXED "a.cluster = t.cluster"
                    " AND " SQL_UNINDEXED "a.failure_signature = t.failure_signature) AND ")},
    {&job_kind, "NULL, t.submission_id, t.driver_ip_address", SIGNED("jobs", "")},
    {&trial_kind, "NULL, t.experiment, NULL", SIGNED("trials", "")},
    {&dataset_kind, "NULL, t.name, NULL", SIGNED("datasets", "")},
};

/* Runs and attempts are counted together. */
static const struct kind *family_of(const struct kind *kind)
{
    return kind == &attempt_kind ? &run_kind : kind;
}

static void keep_if_recent(struct seen_before *seen, struct earlier_failure failure)
{
    size_t place = seen->latest_count;
    for (; place && seen->latest[place - 1].time < failure.time; place--)
        seen->latest[place] = seen->latest[place - 1];
    seen->latest[place] = failure;
    seen->latest_count = MIN(seen->latest_count + 1, MOST_LISTED);
}

static bool add_source(struct db *db, const struct failure_source *source,
                       const struct record *failed, struct seen_before *seen, struct arena *arena,
                       struct error *err)
{
    SCOPED(sql) rows = {0};
    int64_t count = 0;
    sql_bind(&rows, source->rows, record_failure(failed, FAILURE_SIGNATURE));
    sql_bind(&rows, " AND " FAILED_AT " < ",
             value_or(failed->values[FIELD_END_TIME], value_int(failed->sort_time)));
    if (failed->kind == &run_kind) {
        sql_format(&rows, " AND NOT (%s",
                   source->kind == &run_kind ? "t.id" : "COALESCE(t.run_id, '')");
        sql_bind(&rows, " = ", failed->values[FIELD_ID]);
        sql_bind(&rows, " AND " SQL_CLUSTER_ID " = ", failed->values[FIELD_CLUSTER]);
        sql_add(&rows, ")");
    }
    scope_add(&rows, db, "t.cluster");
    const struct args args = sql_args(&rows);
    if (!db_get_int(db, arena_printf(arena, "SELECT count(*)%s", sql_text(&rows)), args, &count,
                    err))
        return false;
    seen->count += count;
    if (!count)
        return true;
    const char *sql = arena_printf(arena,
                                   "SELECT t.id, " SQL_CLUSTER_ID ", %s, " FAILED_AT
                                   "%s ORDER BY " FAILED_AT " DESC, 1, 2 LIMIT %d",
                                   source->columns, sql_text(&rows), MOST_LISTED);
    SCOPED(stmt) row = stmt_start(db, sql, args);
    while (stmt_next(&row)) {
        struct value cells[5];
        for (int i = 0; i < (int)COUNT(cells); i++)
            cells[i] = value_copy(arena, stmt_value(&row, i));
        keep_if_recent(seen, (struct earlier_failure){source->kind, cells[0], cells[1], cells[2],
                                                      cells[3], cells[4],
                                                      stmt_value(&row, COUNT(cells)).integer});
    }
    return stmt_finish(&row, err);
}

bool select_seen_before(struct db *db, const struct record *failed, struct seen_before *seen,
                        struct arena *arena, struct error *err)
{
    *seen =
        (struct seen_before){.latest = ARENA_NEW(arena, struct earlier_failure, MOST_LISTED + 1)};
    for (size_t i = 0; i < COUNT(sources); i++)
        if (family_of(sources[i].kind) == family_of(failed->kind) &&
            !add_source(db, &sources[i], failed, seen, arena, err))
            return false;
    return true;
}
