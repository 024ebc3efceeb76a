/* Which thread a call runs on, from when its body is whole until it has a response. */
#include "server/http/exchange.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

static void fail_as_busy(struct call *call, const char *why)
{
    struct error err;
    error_format(&err, ERROR_BUSY, "%s", why);
    call_fail(call, &err);
}

void exchange_note_answer(struct call *call)
{
    struct exchange *exchange = (struct exchange *)call;
    if (call->wait.until) {
        if (exchange_wait(exchange))
            return;
        fail_as_busy(call, "the server is shutting down, or the client has hung up");
    }
    exchange->is_answered = true;
    buffer_release(&exchange->body);
    if (text_equal(call->route->method, "DELETE"))
        resends_forget(exchange->server->resends);
    resends_finish(exchange->server->resends, &exchange->resendable, time_monotonic());
    if (exchange->parser)
        sem_post(exchange->parser);
    if (call->route->lane != LANE_INSTANT)
        exchange_resume(exchange);
}

static void run_answer(void *call)
{
    call_answer(call);
}

void exchange_note_commit(struct call *call)
{
    struct exchange *exchange = (struct exchange *)call;
    exchange_submit(exchange, exchange->server->readers, run_answer);
}

static void run_call(void *context)
{
    struct exchange *exchange = context;
    exchange->waiter.seen = long_poll_count(exchange->server->long_poll);
    call_run(&exchange->call);
}

static bool is_closing(struct http_server *server)
{
    pthread_mutex_lock(&server->mutex);
    const bool closing = server->closing;
    pthread_mutex_unlock(&server->mutex);
    return closing;
}

/* The thread waits for the commit. A backlog thus stays in its smallest form, the bodies, and a
 * small write finds few large ones ahead of it at the writer. */
static void run_large_write(void *context)
{
    struct exchange *exchange = context;
    if (is_closing(exchange->server)) {
        fail_as_busy(&exchange->call, "the server is shutting down");
        exchange_note_answer(&exchange->call);
        return;
    }
    sem_t finished;
    sem_init(&finished, 0, 0);
    exchange->parser = &finished;
    call_run(&exchange->call);
    while (sem_wait(&finished) != 0)
        continue; /* a signal */
    sem_destroy(&finished);
}

/* A request that was refused for want of room comes here too, since a resend needs none. */
static bool needs_to_run(struct exchange *exchange)
{
    const bool was_refused = exchange->is_answered;
    if (exchange->resendable.call && resends_match(exchange->server->resends, &exchange->resendable,
                                                   !was_refused, time_monotonic()))
        return false;
    if (was_refused)
        exchange_resume(exchange);
    return !was_refused;
}

enum MHD_Result exchange_dispatch(struct exchange *exchange)
{
    struct call *call = &exchange->call;
    struct http_server *server = exchange->server;
    exchange->is_dispatched = true;
    if (call->route->lane == LANE_INSTANT) {
        call_run(call);
        return exchange_reply(exchange);
    }
    if (!exchange_suspend(exchange))
        return MHD_NO;

    /* Another thread may finish a resend at any moment, so the exchange must not hold its body. */
    struct buffer body = exchange->body;
    exchange->body = (struct buffer){0};
    if (!needs_to_run(exchange)) {
        buffer_release(&body);
        write_budget_return(server->api->budget, &call->budget_share);
        return MHD_YES;
    }
    exchange->body = body;
    call->request.body = body.data;
    call->request.body_size = body.size;
    if (call->route->lane == LANE_READ)
        exchange_submit(exchange, server->readers, run_call);
    else if (body.size <= LARGE_BODY_SIZE)
        exchange_submit(exchange, server->parsers, run_call);
    else
        exchange_submit(exchange, server->large_parsers, run_large_write);
    return MHD_YES;
}
