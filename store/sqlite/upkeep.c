/* Copying and checking the file. Both only read it, so they work beside a running server. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/text.h"
#include "store/sqlite/connection.h"

static bool cannot_write(const char *path, struct error *err)
{
    return error_set(err, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

static bool sync_path(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok = file >= 0 && fsync(file) == 0;
    if (file >= 0)
        close(file);
    return ok;
}

/* SQLite would apply a log that it finds beside the copy, whichever database that came from. */
static bool check_vacant(const char *path, struct arena *arena, struct error *err)
{
    struct stat file;
    const char *log = arena_printf(arena, "%s-wal", path);
    const char *taken = lstat(path, &file) == 0 ? path : lstat(log, &file) == 0 ? log : NULL;
    return !taken ||
           error_set(err, ERROR_CONFLICT, "%s exists, and a backup replaces nothing", taken);
}

/* The copy gets its name only once it is whole and durable. */
static bool copy(struct db *db, const char *path, struct error *err)
{
    SCOPED(arena) arena = {0};
    char *partial = arena_printf(&arena, "%s.partial-XXXXXX", sqlite_plain_path(path, &arena));
    if (!check_vacant(path, &arena, err))
        return false;
    const int file = mkostemp(partial, O_CLOEXEC);
    if (file < 0)
        return cannot_write(path, err);
    close(file);
    const bool ok = (db_run(db, "VACUUM INTO ?1", ARGS(value_text(partial)), err) ||
                     (err->kind == ERROR_FULL
                          ? error_set(err, ERROR_FULL, "there is no room for a copy in %s", path)
                          : error_wrap(err, "cannot copy it to %s: ", path))) &&
                    ((sync_path(partial) && rename(partial, path) == 0 &&
                      sync_path(dirname(arena_string(&arena, path)))) ||
                     cannot_write(path, err));
    if (!ok)
        unlink(partial);
    return ok;
}

/* Of any schema version that we know, since a backup comes before an upgrade. */
bool sqlite_backup(const char *location, const char *path, struct error *err)
{
    struct db *db = NULL;
    const bool ok =
        sqlite_open(&db, (struct db){&sqlite_engine}, location, err) && copy(db, path, err);
    db_close(db);
    return ok;
}

bool sqlite_check(struct db *db, fault_function *tell, void *context, struct error *err)
{
    SCOPED(stmt) row = stmt_start(db, "PRAGMA integrity_check", NO_ARGS);
    SCOPED(arena) arena = {0};
    while (stmt_next(&row)) {
        for (char *rest = arena_string(&arena, stmt_value(&row, 0).text); rest;) {
            const char *line = strsep(&rest, "\n");
            if (!text_equal(line, "ok") && !text_starts_with(line, "*** in database"))
                tell(context, line);
        }
    }
    return stmt_finish(&row, err);
}
