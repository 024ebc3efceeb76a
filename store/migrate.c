#include "store/migrate.h"

#include "store/base/log.h"

bool migrate(struct db *db, const struct embedded_folder *migrations, struct error *err)
{
    int64_t version = 0;
    if (!db_schema_version(db, &version, err))
        return false;
    for (; version < (int64_t)migrations->count; version++) {
        const struct embedded_file *file = &migrations->files[version];
        log_write(version ? LOG_INFO : LOG_DEBUG, "applying migration %s", file->name);
        if (!db_begin(db, err) || !db_migrate_to(db, version + 1, file->data, err) ||
            !db_commit(db, err)) {
            db_rollback(db);
            return error_wrap(err, "migration %s: ", file->name);
        }
    }
    return true;
}
