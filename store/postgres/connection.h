/* What the PostgreSQL engine's files share.
 *
 * A connection is always in pipeline mode: statements are queued, and only one whose rows are
 * wanted waits for the server. */
#pragma once

#include <libpq-fe.h>

#include "store/base/buffer.h"
#include "store/db/engine.h"

struct postgres {
    struct db db;
    PGconn *handle;
    bool has_schema, is_in_transaction, keeps_others_out;
    int queued;       /* statements since the last sync */
    int unread_syncs; /* sent, with replies still to come */

    /* The first since the transaction began. It fails every statement after it. */
    struct error failure;
    enum { OTHER_CAUSE, DEADLOCK, LOCK_TIMEOUT } cause;
    bool must_reconnect;

    struct map statements; /* prepared ones, by their SQL */
    bool has_stale_statements;
    uint64_t statement_count;
    struct arena arena;

    struct map inserts; /* the rows that are held back, by their SQL */
    struct arena inserts_arena;

    struct arena arguments; /* of the statement being queued */
    struct buffer scratch;
};

static inline struct postgres *postgres_of(struct db *db)
{
    return (struct postgres *)db;
}

/* address.c */
const char *postgres_name(const char *url, struct arena *arena);

/* Fails only for a URL that cannot be used. Whether the server answered is in the handle. */
bool postgres_dial(PGconn **handle, const char *url, struct error *err);

/* inserts.c */

/* Says whether it has taken the statement, to send later. */
bool postgres_hold_insert(struct postgres *self, const char *sql, struct args args);

/* Queues the held rows that `sql` could see; with NULL, all of them. */
void postgres_send_inserts(struct postgres *self, const char *sql);
void postgres_drop_inserts(struct postgres *self);

/* pipeline.c */

/* Notes the failure of a result, or without one of the connection. */
void postgres_fail(struct postgres *self, const PGresult *result);

/* Whether there has been no failure. Outside a transaction, one is reported only once. */
bool postgres_is_well(struct postgres *self, struct error *err);

/* Takes the result of a PQsend function. */
void postgres_note_sent(struct postgres *self, int sent);

/* Sends what is queued. */
void postgres_send(struct postgres *self);

/* The same, and waits for every reply. Gives the last rows, if there was no failure. */
PGresult *postgres_exchange(struct postgres *self);

/* Queues a statement that has no arguments, and is not worth preparing. */
void postgres_command(struct postgres *self, const char *sql);
bool postgres_script(struct postgres *self, const char *script, struct error *err);

/* pooler.c */
#define SHARED_SESSIONS                                                                        \
    "a pooler in transaction mode, such as PgBouncer, is sharing runledger's sessions, which " \
    "hold "                                                                                    \
    "its locks and prepared statements: set pool_mode = session, or connect to PostgreSQL "    \
    "directly"

/* For a new connection to `url`. Passes one that is broken, which its first use will report. */
bool postgres_check_pooler(PGconn *handle, const char *url, struct error *err);

/* statements.c */
void postgres_forget_statements(struct postgres *self);
void postgres_queue(struct postgres *self, const char *sql, struct args args);
bool postgres_run(struct db *db, const char *sql, struct args args, struct error *err);
struct stmt postgres_start(struct db *db, const char *sql, struct args args);
bool postgres_next(struct stmt *stmt);
struct value postgres_value(struct stmt *stmt, int column);
const char *postgres_column_name(struct stmt *stmt, int column);
bool postgres_succeeded(struct stmt *stmt, struct error *err);
void postgres_release(struct stmt *stmt);
