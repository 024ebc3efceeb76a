#include "store/admin/older.h"

#include "store/admin/copy.h"
#include "store/base/log.h"
#include "store/write/upgrade.h"

static bool set_up_schema(struct db *copy, int64_t version, struct error *err)
{
    const struct embedded_file *migrations = db_migrations(copy)->files;
    for (int64_t i = 0; i < version; i++)
        if (!db_migrate_to(copy, i + 1, migrations[i].data, err))
            return false;
    return true;
}

/* Of the tables that its schema has. */
static bool copy_rows(struct db *copy, struct db *db, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct table *tables;
    const size_t count = copy_tables(&tables, &arena);
    for (size_t i = 0; i < count; i++) {
        int64_t exists = 0;
        if (!db_get_int(copy, "SELECT count(*) FROM sqlite_schema WHERE name = ?1",
                        ARGS(value_text(tables[i].name)), &exists, err) ||
            (exists && !copy_table(&tables[i], db, copy, err)))
            return false;
    }
    return true;
}

bool older_copy(struct db **copy, struct db *db, const struct scrubber *scrubber, struct error *err)
{
    int64_t version;
    *copy = NULL;
    if (!db_schema_version(db, &version, err))
        return false;
    if (version == (int64_t)db_latest_version())
        return true;
    log_info("the database is of an older runledger, and stays so: upgrading a temporary copy");
    if (db_open_temporary(copy, err) && db_begin(*copy, err) &&
        set_up_schema(*copy, version, err) && copy_rows(*copy, db, err) && db_commit(*copy, err) &&
        upgrade_database(*copy, scrubber, err))
        return true;
    db_close(*copy);
    *copy = NULL;
    if (err->kind == ERROR_FULL)
        return error_set(err, ERROR_FULL,
                         "there is no room for a temporary copy of the database: set TMPDIR, or "
                         "upgrade it with `runledger serve`");
    return false;
}

bool older_open_store(struct store **store, const char *location, const struct scrubber *scrubber,
                      struct error *err)
{
    struct db *db, *copy;
    if (!db_open_any_release(&db, location, err))
        return false;
    if (!db_begin(db, err) || !older_copy(&copy, db, scrubber, err)) {
        db_close(db);
        return false;
    }
    (copy ? db_close : db_rollback)(db);
    *store = store_of_reader(copy ? copy : db, location);
    return true;
}
