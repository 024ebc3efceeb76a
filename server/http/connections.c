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
    _Atomic int64_t deadline;      /* by the connections' clock */
    _Atomic int64_t last_received; /* NEVER unless a body is coming */
    int64_t idle_since;            /* NEVER during a request */
    _Atomic enum activity activity;
    TAILQ_ENTRY(connection) link;
};

struct connections {
    size_t cap;
    int64_t timeout;
    int64_t (*clock)(void);
    pthread_t thread;

    pthread_mutex_t mutex; /* guards what follows, and each change of an activity */
    pthread_cond_t stopped;
    TAILQ_HEAD(, connection) lists[ACTIVITY_COUNT]; /* oldest first */
    size_t counts[ACTIVITY_COUNT];
    bool is_watched;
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

void connections_dismiss_overdue(struct connections *connections)
{
    pthread_mutex_lock(&connections->mutex);
    dismiss_overdue(connections, ADMITTED, connections->clock());
    dismiss_overdue(connections, SURPLUS, connections->clock());
    pthread_mutex_unlock(&connections->mutex);
}

static bool await_round(struct connections *connections)
{
    pthread_mutex_lock(&connections->mutex);
    if (connections->is_watched)
        time_wait_until(&connections->stopped, &connections->mutex, time_monotonic() + ROUND);
    const bool goes_on = connections->is_watched;
    pthread_mutex_unlock(&connections->mutex);
    return goes_on;
}

static void *watch(void *connections)
{
    while (await_round(connections))
        connections_dismiss_overdue(connections);
    return NULL;
}

bool connections_watch(struct connections *connections, struct error *err)
{
    connections->is_watched = true;
    const int failure = pthread_create(&connections->thread, NULL, watch, connections);
    if (!failure)
        return true;
    connections->is_watched = false;
    return error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

struct connections *connections_new(size_t cap, int64_t timeout, int64_t (*clock)(void))
{
    struct connections *connections = heap_alloc(sizeof *connections);
    *connections = (struct connections){cap, timeout, clock, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                        .stopped = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        TAILQ_INIT(&connections->lists[i]);
    return connections;
}

void connections_free(struct connections *connections)
{
    if (connections->is_watched) {
        pthread_mutex_lock(&connections->mutex);
        connections->is_watched = false;
        pthread_cond_signal(&connections->stopped);
        pthread_mutex_unlock(&connections->mutex);
        pthread_join(connections->thread, NULL);
    }
    free(connections);
}

/* At the cap, the connection that has been idle for longest gives up its place. */
static bool make_room(struct connections *connections)
{
    if (connections->counts[ADMITTED] < connections->cap)
        return true;
    struct connection *idlest = NULL, *connection;
    int64_t earliest = connections->clock() - MIN_REST;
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
    connection->deadline = connections->clock() + connections->timeout;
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
    connection->idle_since = connection->connections->clock();
    connection->deadline = connection->idle_since + connection->connections->timeout;
}

void connection_note_received(struct connection *connection, size_t size)
{
    const int64_t earned = connection->deadline + (int64_t)size * TIME_PER_BYTE;
    const int64_t now = connection->connections->clock();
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
    connection->deadline = connection->connections->clock() + connection->connections->timeout +
                           (int64_t)size * TIME_PER_BYTE;
}
