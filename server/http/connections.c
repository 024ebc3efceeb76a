#include "server/http/connections.h"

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

enum standing { ADMITTED, SURPLUS, DISMISSED, STANDING_COUNT };

struct peer {
    struct peers *peers;
    int socket;
    _Atomic int64_t deadline;      /* by the monotonic clock */
    _Atomic int64_t last_received; /* NEVER unless a body is coming */
    int64_t idle_since;            /* NEVER during a request */
    _Atomic enum standing standing;
    TAILQ_ENTRY(peer) link;
};

struct peers {
    size_t cap;
    int64_t timeout;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards what follows, and each change of a standing */
    pthread_cond_t stopped;
    TAILQ_HEAD(, peer) lists[STANDING_COUNT]; /* oldest first */
    size_t counts[STANDING_COUNT];
    bool is_stopping;
};

static void enlist(struct peer *peer, enum standing standing)
{
    peer->standing = standing;
    TAILQ_INSERT_TAIL(&peer->peers->lists[standing], peer, link);
    peer->peers->counts[standing]++;
}

static void delist(struct peer *peer)
{
    TAILQ_REMOVE(&peer->peers->lists[peer->standing], peer, link);
    peer->peers->counts[peer->standing]--;
}

/* The HTTP thread then finds the connection ended, and closes it. */
static void dismiss(struct peer *peer, const char *why)
{
    log_debug("http: hanging up on a client: %s", why);
    shutdown(peer->socket, SHUT_RDWR);
    delist(peer);
    enlist(peer, DISMISSED);
}

/* Under epoll, libmicrohttpd misses an end that comes with the last bytes, and would keep the
 * partial body's room in the backlog. */
static bool has_abandoned_body(const struct peer *peer, int64_t now)
{
    return peer->last_received < now - SECOND &&
           recv(peer->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

static void dismiss_overdue(struct peers *peers, enum standing standing, int64_t now)
{
    for (struct peer *peer = TAILQ_FIRST(&peers->lists[standing]), *next; peer; peer = next) {
        next = TAILQ_NEXT(peer, link);
        if (peer->deadline <= now)
            dismiss(peer, "it is idle or too slow (--client-timeout)");
        else if (has_abandoned_body(peer, now))
            dismiss(peer, "it has abandoned its upload");
    }
}

static void *watch(void *context)
{
    struct peers *peers = context;
    pthread_mutex_lock(&peers->mutex);
    while (!peers->is_stopping) {
        const int64_t now = time_monotonic(), next = now + ROUND;
        dismiss_overdue(peers, ADMITTED, now);
        dismiss_overdue(peers, SURPLUS, now);
        time_wait_until(&peers->stopped, &peers->mutex, next);
    }
    pthread_mutex_unlock(&peers->mutex);
    return NULL;
}

bool peers_start(struct peers **started, size_t cap, int64_t timeout, struct error *err)
{
    struct peers *peers = heap_alloc(sizeof *peers);
    *peers = (struct peers){cap, timeout, .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .stopped = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < STANDING_COUNT; i++)
        TAILQ_INIT(&peers->lists[i]);
    const int failure = pthread_create(&peers->thread, NULL, watch, peers);
    if (failure) {
        free(peers);
        return error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
    }
    *started = peers;
    return true;
}

void peers_stop(struct peers *peers)
{
    if (!peers)
        return;
    pthread_mutex_lock(&peers->mutex);
    peers->is_stopping = true;
    pthread_cond_signal(&peers->stopped);
    pthread_mutex_unlock(&peers->mutex);
    pthread_join(peers->thread, NULL);
    free(peers);
}

/* At the cap, the connection that has been idle for longest gives up its place. */
static bool make_room(struct peers *peers)
{
    if (peers->counts[ADMITTED] < peers->cap)
        return true;
    struct peer *idlest = NULL, *peer;
    int64_t earliest = time_monotonic() - MIN_REST;
    TAILQ_FOREACH(peer, &peers->lists[ADMITTED], link)
    {
        if (peer->idle_since < earliest) {
            earliest = peer->idle_since;
            idlest = peer;
        }
    }
    if (idlest)
        dismiss(idlest, "it is idle, and its place is needed (--max-connections)");
    return idlest;
}

struct peer *peers_join(struct peers *peers, int socket)
{
    struct peer *peer = heap_alloc(sizeof *peer);
    peer->peers = peers;
    peer->socket = socket;
    peer_end_request(peer);
    pthread_mutex_lock(&peers->mutex);
    /* Half of the surplus is left to those that are dismissed and not yet closed. */
    if (peers->counts[SURPLUS] >= SURPLUS_CONNECTIONS / 2)
        dismiss(TAILQ_FIRST(&peers->lists[SURPLUS]), "there are too many (--max-connections)");
    enlist(peer, peers->counts[ADMITTED] < peers->cap ? ADMITTED : SURPLUS);
    pthread_mutex_unlock(&peers->mutex);
    return peer;
}

void peer_leave(struct peer *peer)
{
    pthread_mutex_lock(&peer->peers->mutex);
    delist(peer);
    pthread_mutex_unlock(&peer->peers->mutex);
    free(peer);
}

bool peer_begin_request(struct peer *peer)
{
    struct peers *peers = peer->peers;
    peer->idle_since = NEVER;
    peer->deadline = time_monotonic() + peers->timeout;
    if (peer->standing == ADMITTED)
        return true;
    pthread_mutex_lock(&peers->mutex);
    const bool is_admitted = peer->standing == SURPLUS && make_room(peers);
    if (is_admitted) {
        delist(peer);
        enlist(peer, ADMITTED);
    }
    pthread_mutex_unlock(&peers->mutex);
    return is_admitted;
}

void peer_end_request(struct peer *peer)
{
    peer->last_received = NEVER;
    peer->idle_since = time_monotonic();
    peer->deadline = peer->idle_since + peer->peers->timeout;
}

void peer_note_received(struct peer *peer, size_t size)
{
    const int64_t earned = peer->deadline + (int64_t)size * TIME_PER_BYTE;
    const int64_t now = time_monotonic();
    peer->last_received = now;
    peer->deadline = MIN(earned, now + peer->peers->timeout);
}

void peer_excuse(struct peer *peer)
{
    peer->deadline = peer->last_received = NEVER;
}

void peer_expect_to_read(struct peer *peer, size_t size)
{
    peer->last_received = NEVER;
    peer->deadline = time_monotonic() + peer->peers->timeout + (int64_t)size * TIME_PER_BYTE;
}
