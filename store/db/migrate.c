#include "store/db/migrate.h"

#include "store/base/log.h"

/* The version is read in the transaction, since another server may be doing the same. */
static bool apply_next(struct db *db, const struct embedded_folder *migrations,
                       const struct migration_step *step, bool *is_current, struct error *err)
{
    const int64_t latest = (int64_t)migrations->count;
    int64_t version = 0;
    if (!db_begin(db, err) || !db_schema_version(db, &version, err))
        return false;
    *is_current = version >= latest;
    if (*is_current)
        return true;
    const bool is_before_step = step && version < step->version, is_empty = !version;
    const struct embedded_file *file;
    bool ok = true;
    do {
        file = &migrations->files[version];
        log_write(is_empty ? LOG_DEBUG : LOG_INFO, "applying migration %s", file->name);
        ok = db_migrate_to(db, ++version, file->data, err);
    } while (ok && is_before_step && version < latest);
    if (ok && is_before_step && !is_empty)
        ok = db_expect_bulk(db, err) && step->run(db, step->context, err);
    return (ok && db_commit(db, err)) || error_wrap(err, "migration %s: ", file->name);
}

bool migrate(struct db *db, const struct embedded_folder *migrations,
             const struct migration_step *step, struct error *err)
{
    bool ok = true;
    for (bool is_current = false; ok && !is_current; db_rollback(db))
        ok = apply_next(db, migrations, step, &is_current, err);
    return ok;
}
