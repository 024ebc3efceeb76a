/* What the SQLite engine's files share. */
#pragma once

#include <sqlite3.h>

#include "store/base/map.h"
#include "store/db.h"

struct db {
    sqlite3 *handle;
    bool writes;
    int lock_file; /* the writer's; otherwise -1 */

    struct map statements; /* prepared ones, by their SQL */
    struct arena arena;
    int running;
};

/* Turns a result code into an error. Always false. */
bool connection_fail(struct db *db, int result, struct error *err);
bool connection_script(struct db *db, const char *script, struct error *err);
void connection_forget_statements(struct db *db);
