/* Our locks, settings and prepared statements belong to a session. A pooler in transaction mode
 * deals sessions out afresh for each transaction, and does not say so. */
#include <stdlib.h>

#include "store/postgres/connection.h"

/* 0 if there is no answer. */
static long session_of(PGconn *handle)
{
    PGresult *rows = PQexec(handle, "SELECT pg_backend_pid()");
    const long pid = PQntuples(rows) ? strtol(PQgetvalue(rows, 0, 0), NULL, 10) : 0;
    PQclear(rows);
    return pid;
}

/* A pooler that takes its sessions in turn shows itself to one client, and one that reuses the
 * latest to two. */
bool postgres_check_pooler(PGconn *handle, const char *url, struct error *err)
{
    if (PQstatus(handle) != CONNECTION_OK) /* a query would replace libpq's word on why */
        return true;
    const long first = session_of(handle);
    if (!first || first == PQbackendPID(handle)) /* a pooler makes up the pid that it greets with */
        return true;
    PGconn *other = NULL;
    if (!postgres_dial(&other, url, err))
        return false;
    const long second = session_of(handle);
    const bool is_shared = second && (second != first || session_of(other) == first);
    PQfinish(other);
    return !is_shared || error_invalid(err, SHARED_SESSIONS);
}
