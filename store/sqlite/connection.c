/* Statements and transactions on an open connection. */
#include "store/sqlite/connection.h"

/* Users' queries come in any number of shapes. Past this many, the cache starts over. */
enum { MAX_CACHED_STATEMENTS = 256 };

const struct dialect db_dialect = {.unindexed = "+", .json_members = "json_each"};

struct prepared {
    sqlite3_stmt *handle;
    bool in_use;
};

bool connection_fail(struct db *db, int result, struct error *err)
{
    const bool is_latest = db->handle && sqlite3_errcode(db->handle) == result;
    const char *cause = is_latest ? sqlite3_errmsg(db->handle) : sqlite3_errstr(result);
    if (result == SQLITE_FULL)
        return error_set(err, ERROR_FULL, "%s", cause);
    if (result == SQLITE_BUSY)
        return error_set(err, ERROR_BUSY, "%s", cause);
    return error_set(err, ERROR_SYSTEM, "database error: %s", cause);
}

bool connection_script(struct db *db, const char *script, struct error *err)
{
    const int result = sqlite3_exec(db->handle, script, NULL, NULL, NULL);
    return result == SQLITE_OK || connection_fail(db, result, err);
}

void connection_forget_statements(struct db *db)
{
    for (struct map_entry *entry = db->statements.first; entry; entry = entry->next)
        sqlite3_finalize(((struct prepared *)entry->value)->handle);
    db->statements = (struct map){0};
    arena_release(&db->arena);
}

static int prepare(struct stmt *stmt, const char *sql)
{
    struct db *db = stmt->db;
    if (db->statements.count >= MAX_CACHED_STATEMENTS && !db->running)
        connection_forget_statements(db);
    struct map_entry *entry = map_entry(&db->statements, &db->arena, sql, strlen(sql));
    if (!entry->value)
        entry->value = ARENA_NEW(&db->arena, struct prepared, 1);

    struct prepared *cached = entry->value;
    sqlite3_stmt *handle = cached->in_use ? NULL : cached->handle;
    const int result = handle ? SQLITE_OK : sqlite3_prepare_v2(db->handle, sql, -1, &handle, NULL);
    if (result != SQLITE_OK)
        return result;
    if (!cached->in_use) {
        *cached = (struct prepared){handle, .in_use = true};
        stmt->cached = &cached->in_use;
    }
    stmt->handle = handle;
    db->running++;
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

struct stmt stmt_start(struct db *db, const char *sql, struct args args)
{
    struct stmt stmt = {.db = db};
    stmt.result = prepare(&stmt, sql);
    for (size_t i = 0; i < args.count && stmt.result == SQLITE_OK; i++)
        stmt.result = bind(stmt.handle, (int)i + 1, args.values[i]);
    return stmt;
}

bool stmt_next(struct stmt *stmt)
{
    if (stmt->result == SQLITE_OK || stmt->result == SQLITE_ROW)
        stmt->result = sqlite3_step(stmt->handle);
    return stmt->result == SQLITE_ROW;
}

struct value stmt_value(struct stmt *stmt, int column)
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

bool stmt_finish(struct stmt *stmt, struct error *err)
{
    const int result = stmt->result;
    const bool ok = result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE ||
                    connection_fail(stmt->db, result, err);
    stmt_release(stmt);
    return ok;
}

void stmt_release(struct stmt *stmt)
{
    if (!stmt->handle)
        return;
    if (stmt->cached) {
        sqlite3_reset(stmt->handle);
        *stmt->cached = false;
    } else {
        sqlite3_finalize(stmt->handle);
    }
    stmt->handle = NULL;
    stmt->db->running--;
}

bool db_insert(struct db *db, const char *sql, struct args args, int64_t *key, struct error *err)
{
    const bool ok = db_run(db, sql, args, err);
    *key = sqlite3_last_insert_rowid(db->handle);
    return ok;
}

bool db_begin(struct db *db, struct error *err)
{
    return db_run(db, db->writes ? "BEGIN IMMEDIATE" : "BEGIN", NO_ARGS, err);
}

bool db_commit(struct db *db, struct error *err)
{
    return db_run(db, "COMMIT", NO_ARGS, err);
}

void db_rollback(struct db *db)
{
    /* After some failures SQLite has rolled back by itself. */
    struct error ignored;
    if (!sqlite3_get_autocommit(db->handle))
        db_run(db, "ROLLBACK", NO_ARGS, &ignored);
}
