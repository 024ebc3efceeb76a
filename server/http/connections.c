#include "server/http/connections.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "store/base/arena.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

#define ROUND (250 * MILLISECOND)
#define NEVER INT64_MAX

/* A client must keep up 16 KiB a second, on average. */
#define TIME_PER_BYTE (SECOND / (16 << 10))

/* A connection that has rested for less is probably about to be used. */
#define MIN_REST SECOND

enum activity { ADMITTED, SURPLUS, DISMISSED, ACTIVITY_COUNT };

struct connection {
    struct connections *connections;
    int socket;
    _Atomic int64_t deadline;      /* by the monotonic clock */
    _Atomic int64_t last_received; /* NEVER unless a body is coming */
    int64_t idle_since;            /* NEVER during a request */
    _Atomic enum activity activity;
    TAILQ_ENTRY(connection) link;
};

struct connections {
    size_t cap;
    int64_t timeout;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards what follows, and each change of an activity */
    pthread_cond_t stopped;
    TAILQ_HEAD(, connection) lists[ACTIVITY_COUNT]; /* oldest first */
    size_t counts[ACTIVITY_COUNT];
    bool is_stopping;
};

static void enlist(struct connection *connection, enum activity activity)
{
    connection->activity = activity;
    TAILQ_INSERT_TAIL(&connection->connections->lists[activity], connection, link);
    connection->connections->counts[activity]++;
}

static void delist(struct connection *connection)
{
    TAILQ_REMOVE(&connection->connections->lists[connection->activity], connection, link);
    connection->connections->counts[connection->activity]--;
}

bool client_has_hung_up(int socket)
{
    return poll(&(struct pollfd){socket, POLLRDHUP}, 1, 0) > 0;
}

/* The HTTP thread then finds the connection ended, and closes it. */
static void dismiss(struct connection *connection, const char *why)
{
    log_debug("http: hanging up on a client: %s", why);
    shutdown(connection->socket, SHUT_RDWR);
    delist(connection);
    enlist(connection, DISMISSED);
}

/* Under epoll, libmicrohttpd misses an end that comes with the last bytes, and would keep the
 * partial body's room in the write budget. */
static bool has_abandoned_body(const struct connection *connection, int64_t now)
{
    return connection->last_received < now - SECOND &&
           recv(connection->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

static void dismiss_overdue(struct connections *connections, enum activity activity, int64_t now)
{
    for (struct connection *connection = TAILQ_FIRST(&connections->lists[activity]), *next;
         connection; connection = next) {
        next = TAILQ_NEXT(connection, link);
        if (connection->deadline <= now)
            dismiss(connection, "it is idle or too slow (--client-timeout)");
        else if (has_abandoned_body(connection, now))
            dismiss(connection, "it has abandoned its upload");
    }
}

static void *watch(void *context)
{
    struct connections *connections = context;
    pthread_mutex_lock(&connections->mutex);
    while (!connections->is_stopping) {
        const int64_t now = time_monotonic(), next = now + ROUND;
        dismiss_overdue(connections, ADMITTED, now);
        dismiss_overdue(connections, SURPLUS, now);
        time_wait_until(&connections->stopped, &connections->mutex, next);
    }
    pthread_mutex_unlock(&connections->mutex);
    return NULL;
}

bool connections_start(struct connections **started, size_t cap, int64_t timeout, struct error *err)
{
    struct connections *connections = heap_alloc(sizeof *connections);
    *connections = (struct connections){cap, timeout, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                        .stopped = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        TAILQ_INIT(&connections->lists[i]);
    const int failure = pthread_create(&connections->thread, NULL, watch, connections);
    if (failure) {
        free(connections);
        return error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
    }
    *started = connections;
    return true;
}

void connections_stop(struct connections *connections)
{
    if (!connections)
        return;
    pthread_mutex_lock(&connections->mutex);
    connections->is_stopping = true;
    pthread_cond_signal(&connections->stopped);
    pthread_mutex_unlock(&connections->mutex);
    pthread_join(connections->thread, NULL);
    free(connections);
}

/* At the cap, the connection that has been idle for longest gives up its place. */
static bool make_room(struct connections *connections)
{
    if (connections->counts[ADMITTED] < connections->cap)
        return true;
    struct connection *idlest = NULL, *connection;
    int64_t earliest = time_monotonic() - MIN_REST;
    TAILQ_FOREACH(connection, &connections->lists[ADMITTED], link)
    {
        if (connection->idle_since < earliest) {
            earliest = connection->idle_since;
            idlest = connection;
        }
    }
    if (idlest)
        dismiss(idlest, "it is idle, and its place is needed (--max-connections)");
    return idlest;
}

struct connection *connections_join(struct connections *connections, int socket)
{
    struct connection *connection = heap_alloc(sizeof *connection);
    connection->connections = connections;
    connection->socket = socket;
    connection_end_request(connection);
    pthread_mutex_lock(&connections->mutex);
    /* Half of the surplus is left to those that are dismissed and not yet closed. */
    if (connections->counts[SURPLUS] >= SURPLUS_CONNECTIONS / 2)
        dismiss(TAILQ_FIRST(&connections->lists[SURPLUS]),
                "there are too many (--max-connections)");
    enlist(connection, connections->counts[ADMITTED] < connections->cap ? ADMITTED : SURPLUS);
    pthread_mutex_unlock(&connections->mutex);
    return connection;
}

void connection_leave(struct connection *connection)
{
    pthread_mutex_lock(&connection->connections->mutex);
    delist(connection);
    pthread_mutex_unlock(&connection->connections->mutex);
    free(connection);
}

bool connection_begin_request(struct connection *connection)
{
    struct connections *connections = connection->connections;
    connection->idle_since = NEVER;
    connection->deadline = time_monotonic() + connections->timeout;
    if (connection->activity == ADMITTED)
        return true;
    pthread_mutex_lock(&connections->mutex);
    const bool is_admitted = connection->activity == SURPLUS && make_room(connections);
    if (is_admitted) {
        delist(connection);
        enlist(connection, ADMITTED);
    }
    pthread_mutex_unlock(&connections->mutex);
    return is_admitted;
}

void connection_end_request(struct connection *connection)
{
    connection->last_received = NEVER;
    connection->idle_since = time_monotonic();
    connection->deadline = connection->idle_since + connection->connections->timeout;
}

void connection_note_received(struct connection *connection, size_t size)
{
    const int64_t earned = connection->deadline + (int64_t)size * TIME_PER_BYTE;
    const int64_t now = time_monotonic();
    connection->last_received = now;
    connection->deadline = MIN(earned, now + connection->connections->timeout);
}

void connection_excuse(struct connection *connection)
{
    connection->deadline = connection->last_received = NEVER;
}

void connection_expect_to_read(struct connection *connection, size_t size)
{
    connection->last_received = NEVER;
    connection->deadline =
        time_monotonic() + connection->connections->timeout + (int64_t)size * TIME_PER_BYTE;
}
