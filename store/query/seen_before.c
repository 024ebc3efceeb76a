#include "store/query/seen_before.h"

#include "store/model/kinds.h"
#include "store/rows/rows.h"

enum { MOST_LISTED = 5 };

#define FAILED_AT "COALESCE(t.end_time, t.sort_time)"

/* ?3 and ?4 are a run to leave out, and its cluster. */
#define EARLIER(table, run_id)                                                                 \
    " FROM " table " t WHERE t.failure_signature = ?1 AND " FAILED_AT " < ?2 AND NOT (" run_id \
    " = ?3 AND " SQL_CLUSTER_ID " = ?4)"

struct failure_source {
    const struct kind *kind;
    const char *columns; /* run_id, name and node_ip */
    const char *rows;
};

static const struct failure_source sources[] = {
    {&attempt_kind,
     "t.run_id, (SELECT name FROM runs r WHERE r.id = t.run_id AND r.cluster = t.cluster),"
     " t.failure_node_ip",
     EARLIER("attempts", "COALESCE(t.run_id, '')")},
    {&run_kind, "t.id, t.name, NULL",
     EARLIER("runs", "t.id") " AND NOT EXISTS (SELECT 1 FROM attempts a WHERE a.run_id = t.id"
                             " AND " SQL_UNINDEXED "a.cluster = t.cluster"
                             " AND " SQL_UNINDEXED "a.failure_signature = ?1)"},
    {&job_kind, "NULL, t.submission_id, t.driver_ip_address", EARLIER("jobs", "t.id")},
    {&trial_kind, "NULL, t.experiment, NULL", EARLIER("trials", "t.id")},
    {&dataset_kind, "NULL, t.name, NULL", EARLIER("datasets", "t.id")},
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

static bool add_source(struct db *db, const struct failure_source *source, struct args args,
                       struct seen_before *seen, struct arena *arena, struct error *err)
{
    int64_t count = 0;
    if (!db_get_int(db, arena_printf(arena, "SELECT count(*)%s", source->rows), args, &count, err))
        return false;
    seen->count += count;
    if (!count)
        return true;
    const char *sql = arena_printf(arena,
                                   "SELECT t.id, " SQL_CLUSTER_ID ", %s, " FAILED_AT
                                   "%s ORDER BY " FAILED_AT " DESC, 1, 2 LIMIT %d",
                                   source->columns, source->rows, MOST_LISTED);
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
    const bool is_run = failed->kind == &run_kind;
    const struct args args =
        ARGS(record_failure(failed, FAILURE_SIGNATURE),
             value_or(failed->values[FIELD_END_TIME], value_int(failed->sort_time)),
             failed->values[FIELD_ID], is_run ? failed->values[FIELD_CLUSTER] : value_text(""));
    *seen =
        (struct seen_before){.latest = ARENA_NEW(arena, struct earlier_failure, MOST_LISTED + 1)};
    for (size_t i = 0; i < COUNT(sources); i++)
        if (family_of(sources[i].kind) == family_of(failed->kind) &&
            !add_source(db, &sources[i], args, seen, arena, err))
            return false;
    return true;
}
