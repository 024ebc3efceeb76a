#pragma once

#include "store/db/db.h"

/* Work that SQL cannot do, on a database whose schema is older than `version`. */
struct migration_step {
    int64_t version;
    bool (*run)(struct db *db, const void *context, struct error *err);
    const void *context;
};

/* Applies the migrations that the database lacks. Each is all or nothing. `step` is optional. It
 * sees the latest schema, and is one transaction with the migrations that lead there. */
bool migrate(struct db *db, const struct embedded_folder *migrations,
             const struct migration_step *step, struct error *err);
