/* One HTTP request and its response, as the adapter's two halves share them. */
#pragma once

#include <microhttpd.h>
#include <pthread.h>
#include <semaphore.h>

#include "server/http/connections.h"
#include "server/http/long_poll.h"
#include "server/http/resends.h"
#include "server/http/server.h"

struct http_server {
    const struct api *api;
    struct http_options options;
    struct MHD_Daemon *daemon;
    struct pool *readers, *parsers, *large_parsers;
    struct resends *resends;
    struct long_poll *long_poll;
    struct connections *connections;
    size_t waiting; /* exchanges whose route may wait; only for the HTTP thread */

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t changed;
    size_t exchanges, suspended;
    bool draining; /* no request may start */
    bool closing;  /* no connection may be suspended */
};

struct exchange {
    struct call call; /* first, so that a call leads back to its exchange */
    struct http_server *server;
    struct MHD_Connection *handle;
    int socket;
    struct connection *connection;
    bool is_surplus; /* its connection is beyond the cap, and is closed after it */
    bool is_waiting; /* it counts among the server's */
    struct job job;
    struct waiter waiter;
    int64_t started; /* by the monotonic clock */

    struct buffer body;
    uint64_t body_size; /* what was dropped included */
    bool is_answered;   /* the response is ready; the rest of the body is dropped */
    bool is_dispatched;
    struct resendable resendable; /* has a call if the request may be a resend */
    sem_t *parser; /* posted when the call is finished, if its parser waits for that */

    size_t sent; /* of the response's body, while it is streamed */
    bool stream_finished, stream_failed;
};

/* Until exchange_resume(). False if the server is closing. */
bool exchange_suspend(struct exchange *exchange);
void exchange_resume(struct exchange *exchange);

/* Runs `run(exchange)` on the pool. The exchange must be suspended. */
void exchange_submit(struct exchange *exchange, struct pool *pool, void (*run)(void *));

/* Has a call whose body is whole run where it belongs, and answered. */
enum MHD_Result exchange_dispatch(struct exchange *exchange);

/* The call's `finished` and `committed`. */
void exchange_note_answer(struct call *call);
void exchange_note_commit(struct call *call);

/* From a job: runs it again when the call's wait is over. False if the server is stopping, or the
 * client has hung up. */
bool exchange_wait(struct exchange *exchange);

/* libmicrohttpd's callbacks. Their context is the server. */
enum MHD_Result exchange_advance(void *context, struct MHD_Connection *handle, const char *path,
                                 const char *method, const char *version, const char *upload,
                                 size_t *upload_size, void **state);
void exchange_end(void *context, struct MHD_Connection *handle, void **state,
                  enum MHD_RequestTerminationCode reason);

/* Queues the call's response. */
enum MHD_Result exchange_reply(struct exchange *exchange);
