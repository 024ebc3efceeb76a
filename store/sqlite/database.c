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
#include <unistd.h>

#include "store/base/timestamp.h"
#include "store/model/members.h"
#include "store/sqlite/connection.h"

enum { APPLICATION_ID = 0x524C4447 /* "RLDG" */, BUSY_TIMEOUT_MS = 5000, STEPS_PER_LOOK = 20000 };

static const char writer_settings[] = WRITER_CACHE
    "PRAGMA synchronous = FULL;"
    "PRAGMA journal_mode = WAL;"
    "PRAGMA secure_delete = OFF;" /* secrets are removed before they get here */
    "PRAGMA journal_size_limit = 234881024;" /* lets the WAL shrink after a long reader held it */;

static void configure_library(void)
{
    /* Counting allocations takes a process-wide lock for each. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static int is_out_of_time(void *context)
{
    const struct sqlite *self = context;
    return self->deadline && time_monotonic() > self->deadline;
}

const char *sqlite_plain_path(const char *path, struct arena *arena)
{
    return arena_printf(arena, "%s%s", path[0] == '/' ? "" : "./", path);
}

/* SQLite cannot read where it cannot make the log's index, unless it is told that nothing will
 * change. On a read-only file system with no log, that is so. */
static const char *address_of(const char *path, struct arena *arena)
{
    if (access(path, W_OK) == 0 || errno != EROFS ||
        access(arena_printf(arena, "%s-wal", path), F_OK) == 0)
        return sqlite_plain_path(path, arena);
    SCOPED(buffer) uri = {0};
    for (; *path; path++)
        buffer_printf(&uri, "%%%02X", (unsigned char)*path);
    return arena_printf(arena, "file:%s?immutable=1", buffer_text(&uri));
}

static bool cannot_open(sqlite3 *handle, struct error *err)
{
    const int cause = sqlite3_system_errno(handle);
    return error_set(err, ERROR_SYSTEM, "cannot open it: %s",
                     cause ? strerror(cause) : sqlite3_errmsg(handle));
}

/* member_key(json, root, name), which PostgreSQL's schema has too. */
static void find_member_key(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const char *json = (const char *)sqlite3_value_text(arguments[0]),
               *root = (const char *)sqlite3_value_text(arguments[1]),
               *name = (const char *)sqlite3_value_text(arguments[2]);
    if (!json || !root || !name)
        return;
    SCOPED(arena) arena = {0};
    const struct value key = member_key(member_find(value_text(json), root, name), &arena);
    if (value_is_set(key))
        sqlite3_result_text(context, key.text, (int)key.size, SQLITE_TRANSIENT);
}

/* With no path, SQLite makes a file and unlinks it at once. */
static bool connect(struct db **db, struct db model, const char *path, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure_library);

    struct sqlite *self = heap_alloc(sizeof *self);
    *self = (struct sqlite){model, .lock_file = -1};
    *db = &self->db;
    const int flags =
        model.writes ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(path ? address_of(path, &self->arena) : "", &self->handle,
                        flags | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI,
                        model.writes ? sqlite_gathering_vfs() : NULL) != SQLITE_OK ||
        sqlite3_create_function(self->handle, "member_key", 3, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                NULL, find_member_key, NULL, NULL) != SQLITE_OK)
        return cannot_open(self->handle, err);
    sqlite3_busy_timeout(self->handle, BUSY_TIMEOUT_MS);
    if (model.time_limit)
        sqlite3_progress_handler(self->handle, STEPS_PER_LOOK, is_out_of_time, self);
    return true;
}

/* Passes if the database is ours and not from the future, or has nothing in it yet. */
static bool check_identity(struct db *db, struct error *err)
{
    int64_t application = 0, objects = 0, version = 0;
    if (!db_get_int(db, "PRAGMA application_id", NO_ARGS, &application, err) ||
        (application != APPLICATION_ID &&
         !db_get_int(db, "SELECT count(*) FROM sqlite_schema", NO_ARGS, &objects, err)) ||
        !db_schema_version(db, &version, err)) {
        if (sqlite3_errcode(sqlite_of(db)->handle) == SQLITE_NOTADB)
            return error_invalid(err, "it is not a runledger database, nor any SQLite file");
        return false;
    }
    if (application != APPLICATION_ID && (application || objects || version))
        return error_invalid(err, "it is not a runledger database: another program made it");
    return engine_check_version(version, err);
}

static bool inspect(const char *path, struct error *err)
{
    struct stat file;
    if (stat(path, &file) != 0 || (S_ISREG(file.st_mode) && file.st_size == 0))
        return true;
    if (!S_ISREG(file.st_mode))
        return error_invalid(err, "it is not a file");
    struct db *db = NULL;
    bool ok = connect(&db, (struct db){&sqlite_engine}, path, err) && check_identity(db, err);
    /* The writer looks again, and it alone can draw on the reserve, or undo the journal that a
     * crash leaves while the file is being created. */
    ok = ok || err->kind == ERROR_FULL ||
         sqlite3_extended_errcode(sqlite_of(db)->handle) == SQLITE_READONLY_ROLLBACK;
    db_close(db);
    return ok;
}

/* The lock has a file of its own, since closing any descriptor of the database would drop SQLite's
 * locks on it. It sits beside the real file, whatever links led there. */
static bool lock(struct sqlite *self, struct error *err)
{
    const char *path =
        arena_printf(&self->arena, "%s.lock", sqlite3_db_filename(self->handle, "main"));
    self->lock_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (self->lock_file >= 0 && flock(self->lock_file, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return error_set(err, ERROR_SYSTEM, "cannot lock %s: %s", path, strerror(errno));
    return error_set(err, ERROR_BUSY,
                     "another runledger process is writing to it; to reach a running server, use "
                     "--server URL");
}

static bool check_writable(struct sqlite *self, struct error *err)
{
    return !sqlite3_db_readonly(self->handle, "main") ||
           error_set(err, ERROR_SYSTEM, "it is read-only");
}

static bool set_up_writer(struct sqlite *self, struct error *err)
{
    struct db *db = &self->db;
    if (!check_writable(self, err) || !lock(self, err))
        return false;
    sqlite_give_up_reserve(self); /* the log's index needs a little */
    if (!check_identity(db, err) || !sqlite_script(self, writer_settings, err) ||
        !db_get_int(db, "PRAGMA page_size", NO_ARGS, &self->page_size, err))
        return false;
    sqlite3_wal_hook(self->handle, sqlite_checkpoint, self);
    sqlite_take_reserve(self);
    db->arrival = ARRIVED_ALONE;
    return true;
}

bool sqlite_open(struct db **db, struct db model, const char *path, struct error *err)
{
    if (model.writes)
        return inspect(path, err) && connect(db, model, path, err) &&
               set_up_writer(sqlite_of(*db), err);
    return connect(db, model, path, err) && check_identity(*db, err) &&
           sqlite_script(sqlite_of(*db), READER_CACHE, err);
}

bool db_open_temporary(struct db **db, struct error *err)
{
    return connect(db, (struct db){&sqlite_engine, .writes = true}, NULL, err) &&
           sqlite_script(sqlite_of(*db), WRITER_CACHE, err);
}

void sqlite_close(struct db *db)
{
    struct sqlite *self = sqlite_of(db);
    sqlite_forget_statements(self);
    sqlite3_close(self->handle);
    if (self->lock_file >= 0)
        close(self->lock_file);
    free(self);
}

bool sqlite_schema_version(struct db *db, int64_t *version, struct error *err)
{
    return db_get_int(db, "PRAGMA user_version", NO_ARGS, version, err);
}

bool sqlite_migrate_to(struct db *db, int64_t version, const char *script, struct error *err)
{
    const char *stamp =
        arena_printf(&db->arena, "PRAGMA application_id = %d; PRAGMA user_version = %" PRId64,
                     APPLICATION_ID, version);
    return sqlite_script(sqlite_of(db), script, err) && sqlite_script(sqlite_of(db), stamp, err);
}
