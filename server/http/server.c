#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/http/exchange.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

enum {
    SPARE_DESCRIPTORS = 128,
    CONNECTION_MEMORY = 64 << 10, /* holds the URL and the headers */
    LARGE_WRITES_AT_ONCE = 3,     /* enough to keep the writer at work */
};

/* Paths are split before they are decoded, so that an id may hold a slash. */
static size_t leave_escaped(void *unused, struct MHD_Connection *handle, char *text)
{
    return strlen(text);
}

/* libmicrohttpd gives no reply at all to a URL with more parameters than it has room for. This runs
 * before it parses them, and leaves just enough for the request to be refused. */
static void *cut_parameters(void *unused, const char *url, struct MHD_Connection *handle)
{
    char *rest = strchr(url, '?');
    for (int i = 0; rest && i <= MAX_PARAMETERS; i++)
        rest = strchr(rest + 1, '&');
    if (rest)
        *rest = '\0';
    return NULL;
}

static void log_message(void *unused, const char *format, va_list arguments)
{
    char message[512];
    vsnprintf(message, sizeof message, format, arguments);
    log_debug("http: %.*s", (int)strcspn(message, "\n"), message);
}

static int socket_of(struct MHD_Connection *handle)
{
    return MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void note_connection(void *context, struct MHD_Connection *handle, void **client,
                            enum MHD_ConnectionNotificationCode event)
{
    const struct http_server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *client = connections_join(server->connections, socket_of(handle));
    else
        connection_leave(*client);
}

/* Raises the limit on open files as far as is needed and allowed. */
static size_t connections_possible(size_t wanted)
{
    const size_t spare = SPARE_DESCRIPTORS + SURPLUS_CONNECTIONS;
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, wanted + spare));
    setrlimit(RLIMIT_NOFILE, &files);
    const size_t possible = files.rlim_cur - MIN(files.rlim_cur * 3 / 4, spare);
    if (possible < wanted)
        log_info("the limit on open files allows %zu connections, not %zu", possible, wanted);
    return MIN(possible, wanted);
}

static void release(struct http_server *server)
{
    store_watch(server->api->store, NULL, NULL);
    long_poll_stop(server->long_poll);
    pool_stop(server->readers);
    pool_stop(server->parsers);
    pool_stop(server->large_parsers);
    resends_free(server->resends);
    connections_free(server->connections);
    free(server);
}

bool http_server_start(struct http_server **started, int socket, const struct api *api,
                       const struct http_options *options, struct error *err)
{
    struct http_server *server = heap_alloc(sizeof *server);
    *server = (struct http_server){api, *options, .resends = resends_new(),
                                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                                   .changed = PTHREAD_COND_INITIALIZER};
    const size_t cap = server->options.max_connections =
        connections_possible(options->max_connections);
    server->connections = connections_new(cap, options->client_timeout, time_monotonic);
    /* More readers than cores, so that a few slow queries leave room for quick ones. */
    const size_t cores = (size_t)MIN(MAX(sysconf(_SC_NPROCESSORS_ONLN), 2), 8);
    if (!pool_start(&server->readers, MAX(2 * cores, 8), err) ||
        !pool_start(&server->parsers, cores, err) ||
        !pool_start(&server->large_parsers, LARGE_WRITES_AT_ONCE, err) ||
        !connections_watch(server->connections, err) ||
        !long_poll_start(&server->long_poll, server->readers, err)) {
        release(server);
        return false;
    }
    store_watch(api->store, long_poll_tell, server->long_poll);
    struct MHD_OptionItem tls[] = {
        {options->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)options->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)options->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG |
            (options->key ? MHD_USE_TLS : 0),
        0, NULL, NULL, exchange_advance, server,
        MHD_OPTION_EXTERNAL_LOGGER, log_message, NULL,
        MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, server,
        MHD_OPTION_URI_LOG_CALLBACK, cut_parameters, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)(options->client_timeout / SECOND + 1),
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(cap + SURPLUS_CONNECTIONS),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    // clang-format on
    if (!server->daemon) {
        release(server);
        return error_set(err, ERROR_SYSTEM, "cannot start the HTTP server%s",
                         options->key ? ": --tls-cert and --tls-key must be a PEM certificate and "
                                        "its own key, with no passphrase"
                                      : "");
    }
    *started = server;
    return true;
}

/* The order matters: stopping the daemon while a connection is suspended aborts the process. */
void http_server_stop(struct http_server *server)
{
    const int socket = MHD_quiesce_daemon(server->daemon);
    shutdown(socket, SHUT_RDWR); /* or new clients would hang, rather than be refused */

    long_poll_close(server->long_poll);
    const int64_t deadline = time_monotonic() + server->options.drain_time;
    pthread_mutex_lock(&server->mutex);
    server->draining = true;
    while (server->exchanges && time_wait_until(&server->changed, &server->mutex, deadline))
        continue;
    server->closing = true;
    while (server->suspended)
        pthread_cond_wait(&server->changed, &server->mutex);
    pthread_mutex_unlock(&server->mutex);

    MHD_stop_daemon(server->daemon);
    close(socket);
    release(server);
}

bool exchange_suspend(struct exchange *exchange)
{
    struct http_server *server = exchange->server;
    pthread_mutex_lock(&server->mutex);
    const bool allowed = !server->closing;
    server->suspended += allowed;
    pthread_mutex_unlock(&server->mutex);
    if (allowed) {
        connection_excuse(exchange->connection);
        MHD_suspend_connection(exchange->handle);
    }
    return allowed;
}

void exchange_submit(struct exchange *exchange, struct pool *pool, void (*run)(void *))
{
    exchange->job = (struct job){run, exchange};
    pool_submit(pool, &exchange->job);
}

void exchange_resume(struct exchange *exchange)
{
    struct http_server *server = exchange->server;
    MHD_resume_connection(exchange->handle); /* the exchange may be gone after this */
    pthread_mutex_lock(&server->mutex);
    server->suspended--;
    pthread_cond_signal(&server->changed);
    pthread_mutex_unlock(&server->mutex);
}

/* A client that has gone must not keep its place for as long as it had asked to wait. */
bool exchange_wait(struct exchange *exchange)
{
    struct wait *wait = &exchange->call.wait;
    if (client_has_hung_up(exchange->socket))
        return false;
    wait->until = MIN(wait->until, time_monotonic() + exchange->server->options.client_timeout);
    exchange->waiter.job = &exchange->job;
    exchange->waiter.wait = wait;
    return long_poll_enter(exchange->server->long_poll, &exchange->waiter);
}
