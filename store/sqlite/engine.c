/* The SQLite engine, and its transactions. */
#include "store/base/timestamp.h"
#include "store/sqlite/connection.h"

extern const struct embedded_folder sqlite_migrations;

static const char *name(const char *path, struct arena *arena)
{
    return path;
}

static bool begin(struct db *db, struct error *err)
{
    struct sqlite *self = sqlite_of(db);
    if (db->writes && self->is_damaged)
        return sqlite_fail(self, SQLITE_CORRUPT, err);
    if (!db_run(db, db->writes ? "BEGIN IMMEDIATE" : "BEGIN", NO_ARGS, err))
        return false;
    self->deadline = db->time_limit ? time_monotonic() + db->time_limit : 0;
    return true;
}

/* Each index page that does not fit goes to the log, and is read back for the next random id. */
static bool expect_bulk(struct db *db, struct error *err)
{
    sqlite_of(db)->has_bulk_cache = true;
    return sqlite_script(sqlite_of(db), BULK_CACHE, err);
}

static bool commit(struct db *db, struct error *err)
{
    struct sqlite *self = sqlite_of(db);
    const bool is_temporary = self->lock_file < 0;
    return (is_temporary || sqlite_secure_space(self, 0, err)) &&
           db_run(db, "COMMIT", NO_ARGS, err);
}

static void rollback(struct db *db)
{
    /* After some failures SQLite has rolled back by itself. */
    struct error ignored;
    sqlite_of(db)->deadline = 0;
    if (!sqlite3_get_autocommit(sqlite_of(db)->handle))
        db_run(db, "ROLLBACK", NO_ARGS, &ignored);
    if (sqlite_of(db)->has_bulk_cache)
        sqlite_of(db)->has_bulk_cache = !sqlite_script(sqlite_of(db), WRITER_CACHE, &ignored);
}

const struct engine sqlite_engine = {
    .migrations = &sqlite_migrations,
    .name = name,
    .open = sqlite_open,
    .close = sqlite_close,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .expect_bulk = expect_bulk,
    .recover = sqlite_recover,
    .schema_version = sqlite_schema_version,
    .migrate_to = sqlite_migrate_to,
    .backup = sqlite_backup,
    .run = sqlite_run,
    .start = sqlite_start,
    .next = sqlite_next,
    .value = sqlite_value,
    .column_name = sqlite_column_name,
    .succeeded = sqlite_succeeded,
    .release = sqlite_release,
    .probe = sqlite_probe,
    .check = sqlite_check,
    .disk_use = sqlite_disk_use,
};
