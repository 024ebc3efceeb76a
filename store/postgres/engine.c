/* The PostgreSQL engine: its session, transactions and locks.
 *
 * Each writing transaction starts by taking one advisory lock. The store can therefore read, fold
 * and write back as if it were alone, and serials are in the order of their commits. */
#include <poll.h>
#include <stdlib.h>

#include "store/base/log.h"
#include "store/base/timestamp.h"
#include "store/postgres/connection.h"

extern const struct embedded_folder postgres_migrations;

/* Ledgers in different schemas of one database do not share their locks. */
#define LOCK(name) "hashtextextended(concat('runledger ', current_schema(), ' ', " name "), 0)"
#define TURN_TO_WRITE LOCK("'write'")
#define PRESENCE LOCK("'presence'")

#define LONG_TRANSACTION "'runledger migrate'"

/* Every query has an index made for it, and a plan that was made for an empty table must still suit
 * a full one. Compiling a plan, or starting workers for it, takes longer than our queries do. A
 * machine that vanishes loses its locks within a minute. */
static const char session_settings[] = "SET standard_conforming_strings = on;"
                                       "SET statement_timeout = 0;"
                                       "SET jit = off;"
                                       "SET max_parallel_workers_per_gather = 0;"
                                       "SET enable_seqscan = off;"
                                       "SET enable_hashjoin = off;"
                                       "SET enable_mergejoin = off;"
                                       "SET tcp_keepalives_idle = 10;"
                                       "SET tcp_keepalives_interval = 5;"
                                       "SET tcp_user_timeout = 30000;";

static const char writer_settings[] = "SET plan_cache_mode = force_generic_plan;"
                                      "SET lock_timeout = '20s';"
                                      "SELECT set_config('synchronous_commit', 'on', false)"
                                      " WHERE current_setting('synchronous_commit') = 'off';";

static void log_notice(void *context, const char *message)
{
    log_debug("PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

/* Writers hold this lock shared, so whoever can have it alone is the only one. It tries again after
 * the wait, which may have been for the session of a server that was killed as it started. */
static bool join_writers(struct db *db, struct error *err)
{
    static const char try_alone[] = "SELECT pg_try_advisory_lock(" PRESENCE ")";
    int64_t is_alone = false;
    if (!db_get_int(db, try_alone, NO_ARGS, &is_alone, err) ||
        !db_run(db, "SELECT pg_advisory_lock_shared(" PRESENCE ")", NO_ARGS, err) ||
        (!is_alone && !db_get_int(db, try_alone, NO_ARGS, &is_alone, err)))
        return false;
    db->arrival = is_alone ? ARRIVED_ALONE : JOINED_OTHERS;
    postgres_of(db)->keeps_others_out = is_alone;
    return true;
}

static bool start_session(struct postgres *self, struct error *err)
{
    struct db *db = &self->db;
    postgres_forget_statements(self);
    self->queued = self->unread_syncs = 0;
    self->must_reconnect = false;
    PQsetNoticeProcessor(self->handle, log_notice, NULL);
    if (PQstatus(self->handle) != CONNECTION_OK || !PQenterPipelineMode(self->handle)) {
        postgres_fail(self, NULL);
        return postgres_is_well(self, err);
    }
    const char *settings =
        arena_printf(&db->arena, "%s%s", session_settings, db->writes ? writer_settings : "");
    const bool ok = postgres_script(self, settings, err) && (!db->writes || join_writers(db, err));
    self->must_reconnect = !ok;
    return ok;
}

/* A server that restarted while the connection was idle should cost no request. */
static bool ensure_session(struct postgres *self, struct error *err)
{
    struct pollfd socket = {PQsocket(self->handle), POLLRDHUP};
    if (!self->must_reconnect && poll(&socket, 1, 0) == 0)
        return true;
    PQreset(self->handle);
    return start_session(self, err);
}

static bool schema_version(struct db *db, int64_t *version, struct error *err)
{
    struct postgres *self = postgres_of(db);
    int64_t has_schema = self->has_schema;
    if (!has_schema &&
        !db_get_int(db,
                    "SELECT count(*) FROM pg_tables"
                    " WHERE schemaname = current_schema() AND tablename = 'runledger_schema'",
                    NO_ARGS, &has_schema, err))
        return false;
    self->has_schema = has_schema;
    *version = 0;
    return !has_schema ||
           db_get_int(db, "SELECT version FROM runledger_schema", NO_ARGS, version, err);
}

/* Passes if the schema is ours and not from the future, or has nothing in it yet. */
static bool check_identity(struct db *db, struct error *err)
{
    const char *encoding = PQparameterStatus(postgres_of(db)->handle, "server_encoding");
    int64_t tables = 0, version = 0;
    if (!encoding || strcmp(encoding, "UTF8") != 0)
        return error_invalid(err, "its encoding must be UTF8, not %s",
                             encoding ? encoding : "unknown");
    /* In this order, since another server may be setting it up. */
    if (!db_get_int(db, "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()",
                    NO_ARGS, &tables, err) ||
        !schema_version(db, &version, err))
        return false;
    if (tables && !version)
        return error_invalid(err, "it has another program's tables: give runledger a database or a "
                                  "schema of its own");
    return engine_check_version(version, err);
}

static bool open_connection(struct db **db, struct db model, const char *url, struct error *err)
{
    struct postgres *self = heap_alloc(sizeof *self);
    self->db = model;
    *db = &self->db;
    /* Not for readers, since the check takes a second place in a pool that they may have filled. */
    const bool checks_pooler = model.writes || model.precedes_writer;
    return postgres_dial(&self->handle, url, err) &&
           (!checks_pooler || postgres_check_pooler(self->handle, url, err)) &&
           start_session(self, err) && check_identity(*db, err);
}

static void close_connection(struct db *db)
{
    struct postgres *self = postgres_of(db);
    PQfinish(self->handle);
    postgres_drop_inserts(self);
    postgres_forget_statements(self);
    arena_release(&self->arguments);
    buffer_release(&self->scratch);
    free(self);
}

static bool limit_time(struct db *db, struct error *err)
{
    const int64_t limit = MIN((db->time_limit + MILLISECOND - 1) / MILLISECOND, INT32_MAX);
    return db_run(db, "SELECT set_config('statement_timeout', CAST(?1 AS TEXT), true)",
                  ARGS(value_int(limit)), err);
}

static bool begin(struct db *db, struct error *err)
{
    struct postgres *self = postgres_of(db);
    int64_t version;
    self->cause = OTHER_CAUSE;
    if (!ensure_session(self, err))
        return false;
    self->is_in_transaction = true;
    postgres_command(self, db->writes ? "BEGIN ISOLATION LEVEL READ COMMITTED"
                                      : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    if (!db->writes)
        return limit_time(db, err);
    if (!db_run(db, "SELECT pg_advisory_xact_lock(" TURN_TO_WRITE ")", NO_ARGS, err) ||
        !schema_version(db, &version, err))
        return false;
    if (engine_check_version(version, err))
        return true;
    err->kind = ERROR_BUSY; /* an upgraded server can take the write */
    return false;
}

static bool commit(struct db *db, struct error *err)
{
    struct postgres *self = postgres_of(db);
    const bool lets_others_in = self->keeps_others_out && db->arrival == STAYED;
    postgres_send_inserts(self, NULL);
    postgres_drop_inserts(self);
    if (db_run(db, "COMMIT", NO_ARGS, err) &&
        (!lets_others_in || db_run(db, "SELECT pg_advisory_unlock(" PRESENCE ")", NO_ARGS, err)))
        PQclear(postgres_exchange(self));
    self->keeps_others_out &= !lets_others_in || self->failure.kind;
    self->is_in_transaction = self->failure.kind;
    return postgres_is_well(self, err);
}

/* It does not wait for the reply. */
static void rollback(struct db *db)
{
    struct postgres *self = postgres_of(db);
    postgres_drop_inserts(self);
    if (!self->is_in_transaction)
        return;
    if (self->queued)
        PQclear(postgres_exchange(self)); /* a failure among those would skip the rollback */
    if (!self->must_reconnect) {
        postgres_command(self, "ROLLBACK");
        postgres_send(self);
    }
    self->is_in_transaction = false;
    self->failure.kind = ERROR_NONE;
}

static bool expect_bulk(struct db *db, struct error *err)
{
    return postgres_script(postgres_of(db), "SET LOCAL application_name = " LONG_TRANSACTION, err);
}

/* A frozen server would keep its locks for ever, since its kernel still answers, and PostgreSQL's
 * own timeout does not run in the middle of a pipeline. */
static bool evict_frozen_writer(struct db *db)
{
    static const char sql[] =
        "SELECT count(pg_terminate_backend(pid)) FROM pg_locks JOIN pg_stat_activity USING (pid)"
        " WHERE datname = current_database() AND locktype = 'advisory' AND granted"
        " AND mode = 'ExclusiveLock' AND (CAST(classid AS BIGINT) << 32 | CAST(objid AS BIGINT))"
        " IN (" TURN_TO_WRITE ", " PRESENCE ") AND wait_event_type = 'Client'"
        " AND state_change < now() - INTERVAL '15s' AND application_name <> " LONG_TRANSACTION;
    int64_t evicted = 0;
    struct error ignored;
    if (db_get_int(db, sql, NO_ARGS, &evicted, &ignored) && evicted)
        log_warning("ended the connection of a server that had stopped in mid-write");
    return evicted;
}

static bool recover(struct db *db, const struct error *failure)
{
    const struct postgres *self = postgres_of(db);
    return self->cause == DEADLOCK || failure->kind == ERROR_FULL ||
           (self->cause == LOCK_TIMEOUT && evict_frozen_writer(db));
}

static bool migrate_to(struct db *db, int64_t version, const char *script, struct error *err)
{
    return postgres_script(postgres_of(db), script, err) &&
           db_run(db, "UPDATE runledger_schema SET version = ?1", ARGS(value_int(version)), err);
}

static bool backup(const char *url, const char *path, struct error *err)
{
    return error_invalid(err, "back it up with PostgreSQL's own tool: pg_dump --format=custom "
                              "--file=FILE URL");
}

static bool claim(struct db *db, const char *name, bool *is_ours, struct error *err)
{
    int64_t taken = false;
    const bool ok = ensure_session(postgres_of(db), err) &&
                    db_get_int(db, "SELECT pg_try_advisory_lock(" LOCK("'claim ', ?1") ")",
                               ARGS(value_text(name)), &taken, err);
    *is_ours = taken;
    return ok;
}

const struct engine postgres_engine = {
    .migrations = &postgres_migrations,
    .is_shared = true,
    .name = postgres_name,
    .open = open_connection,
    .close = close_connection,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .recover = recover,
    .schema_version = schema_version,
    .migrate_to = migrate_to,
    .backup = backup,
    .run = postgres_run,
    .start = postgres_start,
    .next = postgres_next,
    .value = postgres_value,
    .column_name = postgres_column_name,
    .succeeded = postgres_succeeded,
    .release = postgres_release,
    .expect_bulk = expect_bulk,
    .claim = claim,
};
