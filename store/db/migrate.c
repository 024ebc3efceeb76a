#include "store/db/migrate.h"

#include "store/base/log.h"

/* The version is read in the transaction, since another server may be doing the same. */
static bool apply_next(struct db *db, const struct embedded_folder *migrations, bool *is_current,
                       struct error *err)
{
    int64_t version = 0;
    if (!db_begin(db, err) || !db_schema_version(db, &version, err))
        return false;
    *is_current = version >= (int64_t)migrations->count;
    if (*is_current)
        return true;
    const struct embedded_file *file = &migrations->files[version];
    log_write(version ? LOG_INFO : LOG_DEBUG, "applying migration %s", file->name);
    return (db_migrate_to(db, version + 1, file->data, err) && db_commit(db, err)) ||
           error_wrap(err, "migration %s: ", file->name);
}

bool migrate(struct db *db, const struct embedded_folder *migrations, struct error *err)
{
    bool ok = true;
    for (bool is_current = false; ok && !is_current; db_rollback(db))
        ok = apply_next(db, migrations, &is_current, err);
    return ok;
}
