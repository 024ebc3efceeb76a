/* All that the store asks of a database. One connection serves one thread at a time.
 *
 * SQL above this interface keeps to what SQLite and PostgreSQL both speak, with ?1 for arguments.
 * PostgreSQL's schema supplies the unary plus, like() and json_each(); reals need a CAST there.
 * Both have member_key(), as in store/model/members.h.
 */
#pragma once

#include "store/base/embedded.h"
#include "store/base/error.h"
#include "store/db/disk_use.h"
#include "store/model/value.h"

struct db;

/* A location is a file, or a postgres:// URL. Only this name for it may be shown to anyone. */
const char *db_name(const char *location, struct arena *arena);

/* Whether several processes may write to it. If not, a second one's writer is ERROR_BUSY. */
bool db_is_shared(const char *location);

/* A writer creates the database if need be. One that is not ours, or is newer than we are, is left
 * untouched. */
bool db_open_writer(struct db **db, const char *location, struct error *err);

/* A snapshot that has been read for `time_limit` fails; 0: never. */
bool db_open_reader(struct db **db, const char *location, int64_t time_limit, struct error *err);

/* A reader that accepts an older schema too, which the store's queries do not fit. */
bool db_open_any_release(struct db **db, const char *location, struct error *err);

/* The same, for a command that will write. It refuses a pooler that the writer would refuse. */
bool db_open_before_writer(struct db **db, const char *location, struct error *err);

/* For a writer that must not create one. */
bool db_check_exists(const char *location, struct error *err);

/* An empty SQLite database that no other connection can see, and that goes when it is closed.
 * Close it even if this fails. */
bool db_open_temporary(struct db **db, struct error *err);

void db_close(struct db *db);

/* A reader's transaction is a snapshot. Writers' transactions run one at a time, and each is
 * durable once db_commit() returns. */
bool db_begin(struct db *db, struct error *err);
bool db_commit(struct db *db, struct error *err);
void db_rollback(struct db *db);

/* For a writer's transaction that will be long. It gets more memory, and may be idle without being
 * taken for a hung server. */
bool db_expect_bulk(struct db *db, struct error *err);

/* After a rollback: does what it can about the failure, and says whether to try again. */
bool db_recover(struct db *db, const struct error *failure);

/* Lets this transaction use the disk space that is kept back, since it will free more. */
void db_use_reserve(struct db *db);

/* Gives this transaction something to write, so that its commit shows whether writing works. */
bool db_probe(struct db *db, struct error *err);

/* Whether the writer has connected since it last asked, and whether it found any other there. If
 * not, no other can write before its next commit. */
enum arrival { STAYED, JOINED_OTHERS, ARRIVED_ALONE };
enum arrival db_take_arrival(struct db *db);

/* Takes a name, unless another connection has it. It is kept for as long as this one lasts. */
bool db_claim(struct db *db, const char *name, bool *is_ours, struct error *err);

/* The team to whose clusters store/query/scope.h confines the queries; NULL for none. It is
 * borrowed until it is set again, which gives it back. */
const char *db_team(const struct db *db);
const char *db_set_team(struct db *db, const char *team);

/* For `? IN ('', team)`. */
static inline struct value db_team_or_empty(const struct db *db)
{
    return value_or(value_text(db_team(db)), value_text(""));
}

/* Whether a statement is a round trip, which makes it worth fetching many rows ahead of need. */
bool db_is_remote(const struct db *db);

const struct embedded_folder *db_migrations(const struct db *db);
size_t db_latest_version(void);
bool db_schema_version(struct db *db, int64_t *version, struct error *err);

/* Runs a migration's statements and records its number, inside the caller's transaction. */
bool db_migrate_to(struct db *db, int64_t version, const char *script, struct error *err);

struct disk_use db_disk_use(const char *location);
bool db_backup(const char *location, const char *path, struct error *err);

/* Tells of each fault in the engine's own structures. */
typedef void fault_function(void *context, const char *fault);
bool db_check(struct db *db, fault_function *tell, void *context, struct error *err);

/* Before a column, keeps the planner from using its indexes. */
#define SQL_UNINDEXED "+"

struct args {
    const struct value *values;
    size_t count;
};

#define ARGS(...) ((struct args){SLICE(((const struct value[]){__VA_ARGS__}))})
#define NO_ARGS ((struct args){0})

/* A running statement. Failures wait for stmt_finish(), so a loop over rows needs no checks. */
struct stmt {
    struct db *db;

    /* The engine's own. */
    void *handle;
    bool *cached;
    int result, row;
};

/* Borrows the arguments' text until the statement ends. */
struct stmt stmt_start(struct db *db, const char *sql, struct args args);
bool stmt_next(struct stmt *stmt);

/* Text is good until the next row. */
struct value stmt_value(struct stmt *stmt, int column);

/* NULL past the last column. */
const char *stmt_column_name(struct stmt *stmt, int column);

/* Ends the statement, and reports the first failure to prepare, bind or step it. */
bool stmt_finish(struct stmt *stmt, struct error *err);
void stmt_release(struct stmt *stmt);

/* For a statement that gives no rows. It may only be queued, and fail a later one or the commit. */
bool db_run(struct db *db, const char *sql, struct args args, struct error *err);

/* The first column of the first row. No row, or a null, leaves `number` as it was. */
bool db_get_int(struct db *db, const char *sql, struct args args, int64_t *number,
                struct error *err);

/* The serial for a new row of the table, one more than the last. An insert thus needs no reply, and
 * since writers take turns, serials are in the order of their commits, with no gaps. */
bool db_next_serial(struct db *db, const char *table, int64_t *serial, struct error *err);
