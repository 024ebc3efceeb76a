#include "store/write/upgrade.h"

#include "store/db/migrate.h"
#include "store/model/kinds.h"
#include "store/query/where.h"
#include "store/write/analysis.h"

enum { ROWS_PER_PAGE = 200, FIRST_SCRUBBED_SCHEMA = 2 };

/* Moves `serial` on, unless the table has no rows after it. */
static bool list_page(struct db *db, const struct kind *kind, int64_t *serial,
                      struct record_name **names, size_t *count, struct arena *arena,
                      struct error *err)
{
    const char *sql = arena_printf(arena,
                                   "SELECT t.serial, " SQL_CLUSTER_ID ", t.id FROM %s t"
                                   " WHERE t.serial > ?1 ORDER BY t.serial LIMIT %d",
                                   kind->name, ROWS_PER_PAGE);
    SCOPED(stmt) row = stmt_start(db, sql, ARGS(value_int(*serial)));
    while (stmt_next(&row)) {
        *serial = stmt_value(&row, 0).integer;
        ARENA_PUSH(arena, *names, *count) =
            (struct record_name){kind, value_copy(arena, stmt_value(&row, 1)).text,
                                 value_copy(arena, stmt_value(&row, 2)).text};
    }
    return stmt_finish(&row, err);
}

static bool analyse_all(struct db *db, const struct kind *kind, struct error *err)
{
    SCOPED(workset) set = {db};
    for (int64_t serial = 0, before = -1; serial != before;) {
        SCOPED(arena) arena = {0};
        struct record_name *names = NULL;
        size_t count = 0;
        before = serial;
        if (!list_page(db, kind, &serial, &names, &count, &arena, err))
            return false;
        for (size_t i = 0; i < count; i++) {
            struct entry *entry;
            workset_clear(&set); /* one attempt's workers may take megabytes */
            if (!workset_get(&set, kind, names[i].cluster, names[i].id, &entry, err) ||
                !analysis_redo(&set, entry, err))
                return false;
        }
    }
    return counters_write(&set.counters, db, err);
}

/* A run's analysis rests on its attempts'. */
static bool upgrade_records(struct db *db, const void *scrubber, struct error *err)
{
    return scrub_records(db, scrubber, err) && analyse_all(db, &attempt_kind, err) &&
           analyse_all(db, &run_kind, err);
}

bool upgrade_database(struct db *db, const struct scrubber *scrubber, struct error *err)
{
    const struct migration_step step = {FIRST_SCRUBBED_SCHEMA, upgrade_records, scrubber};
    return migrate(db, db_migrations(db), &step, err);
}
