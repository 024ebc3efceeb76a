/* Sending what is queued, reading the replies, and what their failures mean. */
#include "store/base/text.h"
#include "store/postgres/connection.h"

/* Further lines are hints and details, which may quote data. */
static void note_unreachable(struct postgres *self, const char *cause)
{
    self->must_reconnect = true;
    error_format(&self->failure, ERROR_BUSY, "cannot reach PostgreSQL: %.*s",
                 (int)strcspn(cause, "\n"), cause);
}

void postgres_fail(struct postgres *self, const PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    struct error *err = &self->failure;
    if (err->kind)
        return;
    if (state && (text_equal(state, "40P01") || text_equal(state, "40001")))
        self->cause = DEADLOCK;
    else
        self->cause = state && text_equal(state, "55P03") ? LOCK_TIMEOUT : OTHER_CAUSE;
    if (!state)
        note_unreachable(self,
                         result ? PQresultErrorMessage(result) : PQerrorMessage(self->handle));
    else if (text_starts_with(state, "08") || text_starts_with(state, "57P") ||
             (self->db.writes && text_equal(state, "25006")))
        note_unreachable(self, cause); /* it is gone, is going, or has become a standby */
    else if (text_equal(state, "57014") && self->db.time_limit)
        engine_timed_out(err);
    else if (text_equal(state, "42P05") || text_equal(state, "26000"))
        error_format(err, ERROR_SYSTEM, "%s; probably " SHARED_SESSIONS, cause);
    else if (text_equal(state, "53100"))
        error_format(err, ERROR_FULL, "PostgreSQL's disk is full: %s", cause);
    else if (self->cause == LOCK_TIMEOUT)
        error_format(err, ERROR_BUSY,
                     "PostgreSQL: %s; another server may be upgrading the database", cause);
    else if (self->cause != OTHER_CAUSE || text_equal(state, "57014"))
        error_format(err, ERROR_BUSY, "PostgreSQL: %s", cause);
    else
        error_format(err, ERROR_SYSTEM, "database error: %s", cause);
}

bool postgres_is_well(struct postgres *self, struct error *err)
{
    if (!self->failure.kind)
        return true;
    *err = self->failure;
    if (!self->is_in_transaction)
        self->failure.kind = ERROR_NONE;
    return false;
}

void postgres_note_sent(struct postgres *self, int sent)
{
    self->queued++;
    if (!sent)
        postgres_fail(self, NULL);
}

void postgres_send(struct postgres *self)
{
    self->queued = 0;
    if (PQpipelineSync(self->handle))
        self->unread_syncs++;
    else
        postgres_fail(self, NULL);
}

PGresult *postgres_exchange(struct postgres *self)
{
    PGresult *rows = NULL;
    postgres_send(self);
    while (self->unread_syncs && !self->must_reconnect) {
        PGresult *result = PQgetResult(self->handle); /* NULL follows each statement's */
        const ExecStatusType status = PQresultStatus(result);
        self->unread_syncs -= status == PGRES_PIPELINE_SYNC;
        if (result && status == PGRES_FATAL_ERROR)
            postgres_fail(self, result);
        if (PQstatus(self->handle) != CONNECTION_OK) {
            postgres_fail(self, NULL);
            self->must_reconnect = true;
        }
        const bool has_rows = status == PGRES_TUPLES_OK;
        PQclear(has_rows ? rows : result);
        rows = has_rows ? result : rows;
    }
    if (self->must_reconnect)
        postgres_fail(self, NULL);
    if (!self->failure.kind)
        return rows;
    /* The server has skipped the rest, and with it perhaps a statement's preparation. */
    self->has_stale_statements = true;
    PQclear(rows);
    return NULL;
}

void postgres_command(struct postgres *self, const char *sql)
{
    postgres_note_sent(self, PQsendQueryParams(self->handle, sql, 0, NULL, NULL, NULL, NULL, 0));
}

/* A pipeline takes only one statement at a time. */
bool postgres_script(struct postgres *self, const char *script, struct error *err)
{
    postgres_send_inserts(self, NULL);
    PQclear(postgres_exchange(self));
    if (!self->failure.kind) {
        PQexitPipelineMode(self->handle);
        PGresult *result = PQexec(self->handle, script);
        if (PQresultStatus(result) == PGRES_FATAL_ERROR)
            postgres_fail(self, result);
        PQclear(result);
        PQenterPipelineMode(self->handle);
    }
    return postgres_is_well(self, err);
}
