/* What the SQLite engine's files share. */
#pragma once

#include <sqlite3.h>

#include "store/db/engine.h"

#define DISK_IS_FULL "the database's disk is full: free some space, or prune"

/* In KiB. */
#define READER_CACHE "PRAGMA cache_size = -8192;"
#define WRITER_CACHE "PRAGMA cache_size = -24576;"
#define BULK_CACHE "PRAGMA cache_size = -98304;"

struct sqlite {
    struct db db;
    sqlite3 *handle;
    int64_t deadline; /* of a reader's snapshot, by the monotonic clock; 0: none */

    /* The writer's. */
    int lock_file; /* otherwise -1 */
    int64_t page_size;
    int log_pages;
    int64_t log_began; /* by the monotonic clock */
    int next_wait;     /* the size of the log, in pages, at which a checkpoint waits for readers */
    bool is_damaged, has_bulk_cache;

    struct map statements; /* prepared ones, by their SQL */
    struct map_entry *recent[127];
    struct arena arena;
    int running;
};

static inline struct sqlite *sqlite_of(struct db *db)
{
    return (struct sqlite *)db;
}

/* statements.c */

/* Turns a result code into an error. Always false. */
bool sqlite_fail(struct sqlite *self, int result, struct error *err);
bool sqlite_script(struct sqlite *self, const char *script, struct error *err);
void sqlite_forget_statements(struct sqlite *self);
bool sqlite_run(struct db *db, const char *sql, struct args args, struct error *err);
struct stmt sqlite_start(struct db *db, const char *sql, struct args args);
bool sqlite_next(struct stmt *stmt);
struct value sqlite_value(struct stmt *stmt, int column);
const char *sqlite_column_name(struct stmt *stmt, int column);
bool sqlite_succeeded(struct stmt *stmt, struct error *err);
void sqlite_release(struct stmt *stmt);

/* database.c */
bool sqlite_open(struct db **db, struct db model, const char *path, struct error *err);
void sqlite_close(struct db *db);
bool sqlite_schema_version(struct db *db, int64_t *version, struct error *err);
bool sqlite_migrate_to(struct db *db, int64_t version, const char *script, struct error *err);

/* With a folder before it, no name is special to SQLite (":memory:", "file:..."). */
const char *sqlite_plain_path(const char *path, struct arena *arena);

/* gathering.c */

/* The name to open a connection with. It must run with synchronous=FULL. */
const char *sqlite_gathering_vfs(void);

/* space.c */

/* Grows the file to hold this transaction's pages, and `spare` bytes more. */
bool sqlite_secure_space(struct sqlite *self, int64_t spare, struct error *err);
int sqlite_checkpoint(void *context, sqlite3 *handle, const char *schema, int pages);
bool sqlite_take_reserve(struct sqlite *self);
void sqlite_give_up_reserve(struct sqlite *self);
bool sqlite_recover(struct db *db, const struct error *failure);
bool sqlite_probe(struct db *db, struct error *err);
struct disk_use sqlite_disk_use(const char *path);

/* upkeep.c */
bool sqlite_backup(const char *location, const char *path, struct error *err);
bool sqlite_check(struct db *db, fault_function *tell, void *context, struct error *err);
