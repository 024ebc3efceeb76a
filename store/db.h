/* The engine: all that the store asks of a database. One connection serves one thread at a time.
 *
 * SQL above this interface keeps to what SQLite and PostgreSQL both speak, with ?1 for arguments.
 */
#pragma once

#include "store/base/embedded.h"
#include "store/base/error.h"
#include "store/disk_use.h"
#include "store/model/value.h"

struct db;

/* There is one writer to a database: a second one, in any process, is ERROR_BUSY. It creates the
 * database if need be. A database that is not ours, or is newer than we are, is left untouched. */
bool db_open_writer(struct db **db, const char *location, struct error *err);
bool db_open_reader(struct db **db, const char *location, struct error *err);
void db_close(struct db *db);

/* A reader's transaction is a snapshot. A writer's is durable once db_commit() returns. */
bool db_begin(struct db *db, struct error *err);
bool db_commit(struct db *db, struct error *err);
void db_rollback(struct db *db);

struct disk_use db_disk_use(const char *location);

extern const struct embedded_folder db_migrations;
bool db_schema_version(struct db *db, int64_t *version, struct error *err);

/* Runs a migration's statements and records its number, inside the caller's transaction. */
bool db_migrate_to(struct db *db, int64_t version, const char *script, struct error *err);

/* Where the dialects differ. */
extern const struct dialect {
    const char *unindexed;    /* before a column, keeps the planner from using its index */
    const char *json_members; /* a table function that gives an object's `key` and `value` */
} db_dialect;

struct args {
    const struct value *values;
    size_t count;
};

#define ARGS(...) ((struct args){SLICE(((const struct value[]){__VA_ARGS__}))})
#define NO_ARGS ((struct args){0})

/* A running statement. Failures wait for stmt_finish(), so a loop over rows needs no checks. */
struct stmt {
    struct db *db;
    void *handle;
    bool *cached; /* the cache's in-use flag, if the handle is the cache's */
    int result;
};

/* Borrows the arguments' text until the statement ends. */
struct stmt stmt_start(struct db *db, const char *sql, struct args args);
bool stmt_next(struct stmt *stmt);

/* Text is good until the next row. */
struct value stmt_value(struct stmt *stmt, int column);

/* Ends the statement, and reports the first failure to prepare, bind or step it. */
bool stmt_finish(struct stmt *stmt, struct error *err);
void stmt_release(struct stmt *stmt);

static inline bool db_run(struct db *db, const char *sql, struct args args, struct error *err)
{
    SCOPED(stmt) stmt = stmt_start(db, sql, args);
    stmt_next(&stmt);
    return stmt_finish(&stmt, err);
}

/* The first column of the first row. No row, or a null, leaves `number` as it was. */
static inline bool db_get_int(struct db *db, const char *sql, struct args args, int64_t *number,
                              struct error *err)
{
    SCOPED(stmt) stmt = stmt_start(db, sql, args);
    if (stmt_next(&stmt))
        *number = value_or(stmt_value(&stmt, 0), value_int(*number)).integer;
    return stmt_finish(&stmt, err);
}

/* Runs an INSERT into a table with an integer primary key, and gives the new row's. */
bool db_insert(struct db *db, const char *sql, struct args args, int64_t *key, struct error *err);
