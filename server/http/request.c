/* From libmicrohttpd's callbacks to a call. */
#include <stdlib.h>
#include <strings.h>

#include "api/router.h"
#include "server/http/exchange.h"
#include "store/base/timestamp.h"

/* A client that is still sending cannot see an early refusal, so this much more is read and
 * dropped. */
enum { MAX_DROPPED_BYTES = 256 << 20 };

static enum MHD_Result collect(void *context, enum MHD_ValueKind kind, const char *name,
                               const char *value)
{
    struct call *call = context;
    struct request *request = &call->request;
    const struct pair pair = {name, value ? value : ""};
    if (kind == MHD_HEADER_KIND)
        ARENA_PUSH(&call->arena, request->headers, request->header_count) = pair;
    else
        ARENA_PUSH(&call->arena, request->parameters, request->parameter_count) = pair;
    return MHD_YES;
}

static void refuse(struct exchange *exchange, const struct error *err)
{
    call_fail(&exchange->call, err);
    exchange->is_answered = true;
    buffer_release(&exchange->body);
    write_budget_return(exchange->server->api->budget, &exchange->call.budget_share);
}

static bool check_size(const struct exchange *exchange, uint64_t size, struct error *err)
{
    const size_t limit = exchange->server->api->max_body;
    return size <= limit ||
           error_set(err, ERROR_TOO_LARGE,
                     "the body is larger than the limit of %zu bytes (--max-body)", limit);
}

/* libmicrohttpd lets these pass, and a proxy before it might read them another way. */
static bool check_framing(const struct request *request, struct error *err)
{
    int declarations = 0;
    for (size_t i = 0; i < request->header_count; i++) {
        const struct pair *header = &request->headers[i];
        const bool is_encoding = strcasecmp(header->name, "Transfer-Encoding") == 0;
        if (is_encoding && strcasecmp(header->value, "chunked") != 0)
            return error_invalid(err, "Transfer-Encoding: only chunked is supported");
        declarations += is_encoding || strcasecmp(header->name, "Content-Length") == 0;
    }
    return declarations <= 1 ||
           error_invalid(err, "give one Content-Length or one Transfer-Encoding, not several");
}

static bool admit(struct http_server *server, struct error *err)
{
    pthread_mutex_lock(&server->mutex);
    server->exchanges++;
    const bool is_running = !server->draining;
    pthread_mutex_unlock(&server->mutex);
    return is_running || error_set(err, ERROR_BUSY, "the server is shutting down");
}

static uint64_t declared_size(const struct request *request)
{
    const char *length = request_header(request, "Content-Length");
    return length ? strtoull(length, NULL, 10) : 0;
}

/* Whether there is room for a routed request. */
static bool check_load(struct exchange *exchange, uint64_t size, struct error *err)
{
    struct http_server *server = exchange->server;
    const struct route *route = exchange->call.route;
    const size_t cap = server->options.max_connections;
    if (exchange->is_surplus && !route->is_probe)
        return error_set(err, ERROR_BUSY, "all %zu connections are in use (--max-connections)",
                         cap);
    const bool may_wait = route->may_wait || (route->may_wait_if &&
                                              call_parameter(&exchange->call, route->may_wait_if));
    if (may_wait && server->waiting >= cap / 2)
        return error_set(err, ERROR_BUSY,
                         "%zu streams and waits are open, which is half of --max-connections",
                         server->waiting);
    exchange->is_waiting = may_wait;
    server->waiting += exchange->is_waiting;
    return route->lane != LANE_WRITE || write_budget_has_room(server->api->budget, size, err);
}

/* Replying now closes the connection, so only a request whose body will not be read is answered. */
static enum MHD_Result begin(struct exchange *exchange)
{
    struct call *call = &exchange->call;
    const uint64_t size = declared_size(&call->request);
    struct error err;
    if (!admit(exchange->server, &err) || !check_framing(&call->request, &err)) {
        refuse(exchange, &err);
        return exchange_reply(exchange);
    }
    exchange->is_answered = !call_route(call);
    /* Even if there is no room for its body, since a resend needs none. */
    if (!exchange->is_answered && call->route->is_idempotent)
        resendable_begin(&exchange->resendable, call, exchange->socket);
    if (!exchange->is_answered &&
        !(check_size(exchange, size, &err) && check_load(exchange, size, &err)))
        refuse(exchange, &err);
    const bool cannot_wait = request_header(&call->request, "Expect") ||
                             size > exchange->server->api->max_body + MAX_DROPPED_BYTES;
    return exchange->is_answered && cannot_wait ? exchange_reply(exchange) : MHD_YES;
}

/* Room is claimed as the bytes come, so that announcing a body takes none from others. */
static bool keep(struct exchange *exchange, const char *bytes, size_t size, struct error *err)
{
    struct call *call = &exchange->call;
    if (call->route->lane != LANE_WRITE)
        return true;
    buffer_append(&exchange->body, bytes, size);
    return write_budget_claim_arriving(call->api->budget, &call->budget_share, exchange->body.size,
                                       err);
}

static enum MHD_Result receive(struct exchange *exchange, const char *bytes, size_t size)
{
    struct error err;
    exchange->body_size += size;
    connection_note_received(exchange->connection, size);
    if (exchange->resendable.call)
        resendable_add(&exchange->resendable, bytes, size);
    if (!exchange->is_answered &&
        !(check_size(exchange, exchange->body_size, &err) && keep(exchange, bytes, size, &err)))
        refuse(exchange, &err);
    return exchange->body_size <= exchange->server->api->max_body + MAX_DROPPED_BYTES ? MHD_YES
                                                                                      : MHD_NO;
}

enum MHD_Result exchange_advance(void *context, struct MHD_Connection *handle, const char *path,
                                 const char *method, const char *version, const char *upload,
                                 size_t *upload_size, void **state)
{
    struct exchange *exchange = *state;
    if (!exchange) {
        struct http_server *server = context;
        exchange = *state = heap_alloc(sizeof *exchange);
        exchange->server = server;
        exchange->handle = handle;
        exchange->socket =
            MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        exchange->connection =
            MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        exchange->is_surplus = !connection_begin_request(exchange->connection);
        exchange->started = time_monotonic();
        exchange->call =
            (struct call){server->api, {method, path}, exchange_note_answer, exchange_note_commit};
        MHD_get_connection_values(handle, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, collect,
                                  &exchange->call);
        return begin(exchange);
    }
    if (*upload_size) {
        const size_t size = *upload_size;
        *upload_size = 0;
        return receive(exchange, upload, size);
    }
    const bool may_be_resend = exchange->resendable.call && !exchange->is_dispatched;
    return exchange->is_answered && !may_be_resend ? exchange_reply(exchange)
                                                   : exchange_dispatch(exchange);
}

void exchange_end(void *context, struct MHD_Connection *handle, void **state,
                  enum MHD_RequestTerminationCode reason)
{
    struct http_server *server = context;
    struct exchange *exchange = *state;
    if (!exchange)
        return;
    connection_end_request(exchange->connection);
    server->waiting -= exchange->is_waiting;
    call_release(&exchange->call);
    buffer_release(&exchange->body);
    free(exchange);
    *state = NULL;

    pthread_mutex_lock(&server->mutex);
    server->exchanges--;
    pthread_cond_signal(&server->changed);
    pthread_mutex_unlock(&server->mutex);
}
