/* Picks the engine for a location, and passes each call on to it. */
#include <inttypes.h>

#include "store/base/text.h"
#include "store/db/engine.h"

/* A connection string in any form, or a mistyped one. It must not become a file's name, nor be
 * shown. */
static bool may_hold_password(const char *location)
{
    return strstr(location, "://") || strcasestr(location, "password=") ||
           text_starts_with(location, "postgres:") || text_starts_with(location, "postgresql:") ||
           text_starts_with(location, "host=") || text_starts_with(location, "dbname=");
}

/* NULL if we have none for it. */
static const struct engine *engine_of(const char *location)
{
#ifdef RUNLEDGER_POSTGRES
    if (text_starts_with(location, "postgres://") || text_starts_with(location, "postgresql://"))
        return &postgres_engine;
#endif
    return may_hold_password(location) ? NULL : &sqlite_engine;
}

static bool lacks_engine(const char *location, struct error *err)
{
    if (text_starts_with(location, "postgres://") || text_starts_with(location, "postgresql://"))
        return error_invalid(err, "this runledger was built without PostgreSQL: install libpq-dev, "
                                  "and build it again");
    return error_invalid(err, "expected a file, or a postgres:// URL");
}

const char *db_name(const char *location, struct arena *arena)
{
    const struct engine *engine = engine_of(location);
    return engine ? engine->name(location, arena) : "[not shown]";
}

static bool name_in_error(const char *location, struct error *err)
{
    SCOPED(arena) arena = {0};
    return error_wrap(err, "database %s: ", db_name(location, &arena));
}

bool db_is_shared(const char *location)
{
    const struct engine *engine = engine_of(location);
    return engine && engine->is_shared;
}

size_t db_latest_version(void)
{
    return sqlite_engine.migrations->count;
}

bool engine_check_version(int64_t version, struct error *err)
{
    return version <= (int64_t)db_latest_version() ||
           error_invalid(err,
                         "a newer runledger wrote it (schema %" PRId64
                         "; this one knows %zu): upgrade runledger",
                         version, db_latest_version());
}

bool engine_timed_out(struct error *err)
{
    return error_set(err, ERROR_TOO_SLOW,
                     "the query ran for longer than the server's --query-timeout: narrow it, as "
                     "with cluster= or status=");
}

static bool check_schema(struct db *db, size_t oldest, struct error *err)
{
    int64_t version = 0;
    return db_schema_version(db, &version, err) &&
           (version >= (int64_t)oldest ||
            error_invalid(err,
                          "it is empty or from an older runledger: `runledger serve` sets it up"));
}

static bool open_like(struct db **db, struct db model, const char *location, size_t oldest,
                      struct error *err)
{
    *db = NULL;
    model.engine = engine_of(location);
    if (model.engine ? model.engine->open(db, model, location, err) &&
                           (!oldest || check_schema(*db, oldest, err))
                     : lacks_engine(location, err))
        return true;
    db_close(*db);
    *db = NULL;
    return name_in_error(location, err);
}

bool db_open_writer(struct db **db, const char *location, struct error *err)
{
    return open_like(db, (struct db){.writes = true}, location, 0, err);
}

bool db_open_reader(struct db **db, const char *location, int64_t time_limit, struct error *err)
{
    return open_like(db, (struct db){.time_limit = time_limit}, location, db_latest_version(), err);
}

bool db_open_any_release(struct db **db, const char *location, struct error *err)
{
    return open_like(db, (struct db){0}, location, 1, err);
}

bool db_open_before_writer(struct db **db, const char *location, struct error *err)
{
    return open_like(db, (struct db){.precedes_writer = true}, location, 1, err);
}

bool db_check_exists(const char *location, struct error *err)
{
    struct db *db;
    const bool ok = db_open_before_writer(&db, location, err);
    db_close(db);
    return ok;
}

void db_close(struct db *db)
{
    if (!db)
        return;
    arena_release(&db->arena);
    db->engine->close(db);
}

bool db_begin(struct db *db, struct error *err)
{
    db->uses_reserve = false;
    db->serials = (struct map){0};
    arena_reset(&db->arena);
    return db->engine->begin(db, err);
}

bool db_commit(struct db *db, struct error *err)
{
    return db->engine->commit(db, err);
}

void db_rollback(struct db *db)
{
    db->engine->rollback(db);
}

bool db_expect_bulk(struct db *db, struct error *err)
{
    return db->engine->expect_bulk(db, err);
}

bool db_recover(struct db *db, const struct error *failure)
{
    return db->engine->recover(db, failure);
}

void db_use_reserve(struct db *db)
{
    db->uses_reserve = true;
}

bool db_probe(struct db *db, struct error *err)
{
    return !db->engine->probe || db->engine->probe(db, err);
}

enum arrival db_take_arrival(struct db *db)
{
    const enum arrival arrival = db->arrival;
    db->arrival = STAYED;
    return arrival;
}

bool db_claim(struct db *db, const char *name, bool *is_ours, struct error *err)
{
    *is_ours = true;
    return !db->engine->claim || db->engine->claim(db, name, is_ours, err);
}

const char *db_team(const struct db *db)
{
    return db->team;
}

const char *db_set_team(struct db *db, const char *team)
{
    const char *before = db->team;
    db->team = team;
    return before;
}

bool db_is_remote(const struct db *db)
{
    return db->engine->is_shared;
}

const struct embedded_folder *db_migrations(const struct db *db)
{
    return db->engine->migrations;
}

bool db_schema_version(struct db *db, int64_t *version, struct error *err)
{
    return db->engine->schema_version(db, version, err);
}

bool db_migrate_to(struct db *db, int64_t version, const char *script, struct error *err)
{
    return db->engine->migrate_to(db, version, script, err);
}

struct disk_use db_disk_use(const char *location)
{
    const struct engine *engine = engine_of(location);
    return engine && engine->disk_use ? engine->disk_use(location) : (struct disk_use){0};
}

bool db_backup(const char *location, const char *path, struct error *err)
{
    const struct engine *engine = engine_of(location);
    return (engine ? engine->backup(location, path, err) : lacks_engine(location, err)) ||
           name_in_error(location, err);
}

bool db_check(struct db *db, fault_function *tell, void *context, struct error *err)
{
    return !db->engine->check || db->engine->check(db, tell, context, err);
}

struct stmt stmt_start(struct db *db, const char *sql, struct args args)
{
    return db->engine->start(db, sql, args);
}

bool stmt_next(struct stmt *stmt)
{
    return stmt->db->engine->next(stmt);
}

struct value stmt_value(struct stmt *stmt, int column)
{
    return stmt->db->engine->value(stmt, column);
}

const char *stmt_column_name(struct stmt *stmt, int column)
{
    return stmt->db->engine->column_name(stmt, column);
}

bool stmt_finish(struct stmt *stmt, struct error *err)
{
    const bool ok = stmt->db->engine->succeeded(stmt, err);
    stmt_release(stmt);
    return ok;
}

void stmt_release(struct stmt *stmt)
{
    if (stmt->handle)
        stmt->db->engine->release(stmt);
    stmt->handle = NULL;
}

bool db_run(struct db *db, const char *sql, struct args args, struct error *err)
{
    return db->engine->run(db, sql, args, err);
}

bool db_get_int(struct db *db, const char *sql, struct args args, int64_t *number,
                struct error *err)
{
    SCOPED(stmt) stmt = stmt_start(db, sql, args);
    if (stmt_next(&stmt))
        *number = value_or(stmt_value(&stmt, 0), value_int(*number)).integer;
    return stmt_finish(&stmt, err);
}

bool db_next_serial(struct db *db, const char *table, int64_t *serial, struct error *err)
{
    struct map_entry *last = map_entry(&db->serials, &db->arena, table, strlen(table));
    if (!last->value) {
        last->value = ARENA_NEW(&db->arena, int64_t, 1);
        if (!db_get_int(db, arena_printf(&db->arena, "SELECT max(serial) FROM %s", table), NO_ARGS,
                        last->value, err))
            return false;
    }
    *serial = ++*(int64_t *)last->value;
    return true;
}
