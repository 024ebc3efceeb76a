/* Statements on an open connection. */
#include <errno.h>

#include "store/sqlite/connection.h"

/* Users' queries come in any number of shapes. Past this many, the cache starts over. */
enum { MAX_CACHED_STATEMENTS = 256 };

struct prepared {
    sqlite3_stmt *handle;
    bool in_use;
};

/* Writing to a damaged file can only make it harder to rescue. */
static bool note_damage(struct sqlite *self, const char *cause, struct error *err)
{
    self->is_damaged = true;
    sqlite3_db_config(self->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return error_set(err, ERROR_SYSTEM, "the database is damaged (%s): restore a backup", cause);
}

bool sqlite_fail(struct sqlite *self, int result, struct error *err)
{
    const bool is_latest = sqlite3_errcode(self->handle) == result;
    const char *cause = is_latest ? sqlite3_errmsg(self->handle) : sqlite3_errstr(result);
    const int system_error = result == SQLITE_IOERR ? sqlite3_system_errno(self->handle) : 0;
    if (result == SQLITE_FULL || system_error == ENOSPC || system_error == EDQUOT ||
        sqlite3_extended_errcode(self->handle) == SQLITE_IOERR_SHMSIZE)
        return error_set(err, ERROR_FULL, DISK_IS_FULL);
    if (result == SQLITE_BUSY)
        return error_set(err, ERROR_BUSY, "%s", cause);
    if (result == SQLITE_INTERRUPT)
        return engine_timed_out(err);
    if (result == SQLITE_CORRUPT)
        return note_damage(self, cause, err);
    return error_set(err, ERROR_SYSTEM, "database error: %s", cause);
}

bool sqlite_script(struct sqlite *self, const char *script, struct error *err)
{
    const int result = sqlite3_exec(self->handle, script, NULL, NULL, NULL);
    return result == SQLITE_OK || sqlite_fail(self, result, err);
}

void sqlite_forget_statements(struct sqlite *self)
{
    for (struct map_entry *entry = self->statements.first; entry; entry = entry->next)
        sqlite3_finalize(((struct prepared *)entry->value)->handle);
    self->statements = (struct map){0};
    memset(self->recent, 0, sizeof self->recent);
    arena_release(&self->arena);
}

/* Most SQL is a constant, whose address finds it sooner than a hash of all its text. */
static struct map_entry *find_statement(struct sqlite *self, const char *sql)
{
    struct map_entry **recent = &self->recent[(uintptr_t)sql % COUNT(self->recent)];
    if (!*recent || strcmp((*recent)->key, sql) != 0)
        *recent = map_entry(&self->statements, &self->arena, sql, strlen(sql));
    return *recent;
}

static int prepare(struct stmt *stmt, const char *sql)
{
    struct sqlite *self = sqlite_of(stmt->db);
    if (self->statements.count >= MAX_CACHED_STATEMENTS && !self->running)
        sqlite_forget_statements(self);
    struct map_entry *entry = find_statement(self, sql);
    if (!entry->value)
        entry->value = ARENA_NEW(&self->arena, struct prepared, 1);

    struct prepared *cached = entry->value;
    sqlite3_stmt *handle = cached->in_use ? NULL : cached->handle;
    const int result =
        handle ? SQLITE_OK : sqlite3_prepare_v2(self->handle, sql, -1, &handle, NULL);
    if (result != SQLITE_OK)
        return result;
    if (!cached->in_use) {
        *cached = (struct prepared){handle, .in_use = true};
        stmt->cached = &cached->in_use;
    }
    stmt->handle = handle;
    self->running++;
    return SQLITE_OK;
}

static int bind(sqlite3_stmt *handle, int position, struct value value)
{
    switch (value.type) {
    case VALUE_INT:
        return sqlite3_bind_int64(handle, position, value.integer);
    case VALUE_REAL:
        return sqlite3_bind_double(handle, position, value.real);
    case VALUE_TEXT:
        return sqlite3_bind_text(handle, position, value.text, (int)value.size, SQLITE_STATIC);
    case VALUE_BYTES:
        return sqlite3_bind_blob(handle, position, value.text, (int)value.size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(handle, position);
    }
}

struct stmt sqlite_start(struct db *db, const char *sql, struct args args)
{
    struct stmt stmt = {.db = db};
    stmt.result = prepare(&stmt, sql);
    for (size_t i = 0; i < args.count && stmt.result == SQLITE_OK; i++)
        stmt.result = bind(stmt.handle, (int)i + 1, args.values[i]);
    return stmt;
}

bool sqlite_next(struct stmt *stmt)
{
    if (stmt->result == SQLITE_OK || stmt->result == SQLITE_ROW)
        stmt->result = sqlite3_step(stmt->handle);
    return stmt->result == SQLITE_ROW;
}

struct value sqlite_value(struct stmt *stmt, int column)
{
    sqlite3_value *cell = sqlite3_column_value(stmt->handle, column);
    switch (sqlite3_value_type(cell)) {
    case SQLITE_INTEGER:
        return value_int(sqlite3_value_int64(cell));
    case SQLITE_FLOAT:
        return value_real(sqlite3_value_double(cell));
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_value_text(cell);
        return (struct value){VALUE_TEXT, (uint32_t)sqlite3_value_bytes(cell), .text = text};
    }
    case SQLITE_BLOB: {
        const char *bytes = sqlite3_value_blob(cell);
        return value_bytes(bytes ? bytes : "", (size_t)sqlite3_value_bytes(cell));
    }
    default:
        return value_null();
    }
}

const char *sqlite_column_name(struct stmt *stmt, int column)
{
    return sqlite3_column_name(stmt->handle, column);
}

bool sqlite_succeeded(struct stmt *stmt, struct error *err)
{
    const int result = stmt->result;
    return result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE ||
           sqlite_fail(sqlite_of(stmt->db), result, err);
}

void sqlite_release(struct stmt *stmt)
{
    if (stmt->cached) {
        sqlite3_reset(stmt->handle);
        *stmt->cached = false;
    } else {
        sqlite3_finalize(stmt->handle);
    }
    sqlite_of(stmt->db)->running--;
}

bool sqlite_run(struct db *db, const char *sql, struct args args, struct error *err)
{
    SCOPED(stmt) stmt = sqlite_start(db, sql, args);
    sqlite_next(&stmt);
    return stmt_finish(&stmt, err);
}
