/* The database file: whose it is, who may write it, and how it is set up.
 *
 * Exactly one connection writes and checkpoints. SQLite before 3.51.3 can lose commits when one
 * connection checkpoints while another writes, so readers are read-only and a lock keeps out a
 * second process. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/sqlite/connection.h"

enum { APPLICATION_ID = 0x524C4447 /* "RLDG" */, BUSY_TIMEOUT_MS = 5000 };

static const char writer_settings[] =
    "PRAGMA journal_mode = WAL;"
    "PRAGMA synchronous = FULL;"
    "PRAGMA secure_delete = OFF;"        /* secrets are removed before they get here */
    "PRAGMA cache_size = -24576;"        /* KiB */
    "PRAGMA wal_autocheckpoint = 16000;" /* pages; rarer checkpoints write hot pages less often */
    "PRAGMA journal_size_limit = 134217728;" /* lets the WAL shrink after a long reader held it */;

static void configure_library(void)
{
    /* Counting allocations takes a process-wide lock for each. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static bool connect(struct db **db, const char *path, int flags, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure_library);

    *db = heap_alloc(sizeof **db);
    **db = (struct db){.writes = flags & SQLITE_OPEN_READWRITE, .lock_file = -1};
    /* With a folder before it, no name is special to SQLite (":memory:", "file:..."). */
    const char *plain = arena_printf(&(*db)->arena, "%s%s", path[0] == '/' ? "" : "./", path);
    if (sqlite3_open_v2(plain, &(*db)->handle, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return error_set(err, ERROR_SYSTEM, "cannot open it: %s",
                         strerror(sqlite3_system_errno((*db)->handle)));
    sqlite3_busy_timeout((*db)->handle, BUSY_TIMEOUT_MS);
    return true;
}

/* Passes if the database is ours and not from the future, or has nothing in it yet. */
static bool check_identity(struct db *db, int64_t *version, struct error *err)
{
    int64_t application = 0, objects = 0;
    if (!db_get_int(db, "PRAGMA application_id", NO_ARGS, &application, err) ||
        !db_get_int(db, "SELECT count(*) FROM sqlite_schema", NO_ARGS, &objects, err) ||
        !db_schema_version(db, version, err)) {
        if (sqlite3_errcode(db->handle) == SQLITE_NOTADB)
            return error_invalid(err, "it is not a runledger database, nor any SQLite file");
        return false;
    }
    if (application != APPLICATION_ID && (application || objects || *version))
        return error_invalid(err, "it is not a runledger database: another program made it");
    if (*version > (int64_t)db_migrations.count)
        return error_invalid(err,
                             "a newer runledger wrote it (schema %" PRId64
                             "; this one knows %zu): upgrade runledger",
                             *version, db_migrations.count);
    return true;
}

static bool inspect(const char *path, struct error *err)
{
    struct stat file;
    if (stat(path, &file) != 0 || (S_ISREG(file.st_mode) && file.st_size == 0))
        return true;
    if (!S_ISREG(file.st_mode))
        return error_invalid(err, "it is not a file");
    struct db *db = NULL;
    int64_t version = 0;
    bool ok = connect(&db, path, SQLITE_OPEN_READONLY, err) && check_identity(db, &version, err);
    /* A crash while the file was being created leaves a journal that only a writer can undo. */
    ok = ok || sqlite3_extended_errcode(db->handle) == SQLITE_READONLY_ROLLBACK;
    db_close(db);
    return ok;
}

/* The lock has a file of its own, since closing any descriptor of the database would drop SQLite's
 * locks on it. It sits beside the real file, whatever links led there. */
static bool lock(struct db *db, struct error *err)
{
    const char *path = arena_printf(&db->arena, "%s.lock", sqlite3_db_filename(db->handle, "main"));
    db->lock_file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0644);
    if (db->lock_file >= 0 && flock(db->lock_file, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return error_set(err, ERROR_SYSTEM, "cannot lock %s: %s", path, strerror(errno));
    return error_set(err, ERROR_BUSY,
                     "another runledger process is writing to it; to send events to a running "
                     "server, use --server URL");
}

static bool check_writable(struct db *db, struct error *err)
{
    return !sqlite3_db_readonly(db->handle, "main") ||
           error_set(err, ERROR_SYSTEM, "it is read-only");
}

static bool give_up(struct db **db, const char *path, struct error *err)
{
    db_close(*db);
    *db = NULL;
    return error_wrap(err, "database %s: ", path);
}

bool db_open_writer(struct db **db, const char *location, struct error *err)
{
    *db = NULL;
    int64_t version = 0;
    if (inspect(location, err) &&
        connect(db, location, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err) &&
        check_writable(*db, err) && lock(*db, err) && check_identity(*db, &version, err) &&
        connection_script(*db, writer_settings, err))
        return true;
    return give_up(db, location, err);
}

static bool check_current(int64_t version, struct error *err)
{
    return version == (int64_t)db_migrations.count ||
           error_invalid(err,
                         "it is empty or from an older runledger: `runledger serve` sets it up");
}

bool db_open_reader(struct db **db, const char *location, struct error *err)
{
    int64_t version = 0;
    if (connect(db, location, SQLITE_OPEN_READONLY, err) && check_identity(*db, &version, err) &&
        check_current(version, err))
        return true;
    return give_up(db, location, err);
}

void db_close(struct db *db)
{
    if (!db)
        return;
    connection_forget_statements(db);
    sqlite3_close(db->handle);
    if (db->lock_file >= 0)
        close(db->lock_file);
    free(db);
}

struct disk_use db_disk_use(const char *location)
{
    SCOPED(arena) arena = {0};
    struct disk_use use = {0};
    struct stat file;
    struct statvfs disk;
    if (stat(location, &file) == 0)
        use.database += file.st_size;
    if (stat(arena_printf(&arena, "%s-wal", location), &file) == 0)
        use.database += file.st_size;
    if (statvfs(location, &disk) == 0) {
        use.available = (int64_t)(disk.f_bavail * disk.f_frsize);
        use.capacity = (int64_t)(disk.f_blocks * disk.f_frsize);
    }
    return use;
}

bool db_schema_version(struct db *db, int64_t *version, struct error *err)
{
    return db_get_int(db, "PRAGMA user_version", NO_ARGS, version, err);
}

bool db_migrate_to(struct db *db, int64_t version, const char *script, struct error *err)
{
    const char *stamp =
        arena_printf(&db->arena, "PRAGMA application_id = %d; PRAGMA user_version = %" PRId64,
                     APPLICATION_ID, version);
    return connection_script(db, script, err) && connection_script(db, stamp, err);
}
