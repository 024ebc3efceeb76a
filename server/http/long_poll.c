#include "server/http/long_poll.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "store/base/timestamp.h"

/* News gathers for this long between two rounds, so that a flood of commits is not one of queries.
 */
#define PAUSE (20 * MILLISECOND)

struct waiting_room {
    struct pool *pool;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t changed;
    struct waiter *waiters;
    struct news news; /* since the last round */
    uint64_t count, count_at_last_round;
    bool is_closed;
};

/* Gives the time at which the next waiter is due. */
static int64_t wake(struct waiting_room *room)
{
    const int64_t now = time_monotonic();
    int64_t next = now + HOUR;
    for (struct waiter **link = &room->waiters; *link;) {
        struct waiter *waiter = *link;
        const bool missed_a_round = waiter->seen < room->count_at_last_round;
        const bool has_news =
            waiter->seen < room->count && news_concerns(&room->news, &waiter->wait->interest);
        waiter->seen = room->count;
        if (room->is_closed || missed_a_round || has_news || waiter->wait->until <= now) {
            *link = waiter->next;
            pool_submit(room->pool, waiter->job);
        } else {
            next = MIN(next, waiter->wait->until);
            link = &waiter->next;
        }
    }
    room->news = (struct news){0};
    room->count_at_last_round = room->count;
    return next;
}

static void *run(void *context)
{
    struct waiting_room *room = context;
    pthread_mutex_lock(&room->mutex);
    for (int64_t next = wake(room); !room->is_closed; next = wake(room)) {
        time_wait_until(&room->changed, &room->mutex, next);
        pthread_mutex_unlock(&room->mutex);
        nanosleep(&(struct timespec){0, PAUSE}, NULL);
        pthread_mutex_lock(&room->mutex);
    }
    pthread_mutex_unlock(&room->mutex);
    return NULL;
}

bool waiting_room_start(struct waiting_room **started, struct pool *pool, struct error *err)
{
    struct waiting_room *room = heap_alloc(sizeof *room);
    *room = (struct waiting_room){pool, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
    const int failure = pthread_create(&room->thread, NULL, run, room);
    if (failure) {
        free(room);
        return error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
    }
    *started = room;
    return true;
}

uint64_t waiting_room_count(struct waiting_room *room)
{
    pthread_mutex_lock(&room->mutex);
    const uint64_t count = room->count;
    pthread_mutex_unlock(&room->mutex);
    return count;
}

bool waiting_room_enter(struct waiting_room *room, struct waiter *waiter)
{
    pthread_mutex_lock(&room->mutex);
    const bool is_open = !room->is_closed;
    if (is_open) {
        waiter->next = room->waiters;
        room->waiters = waiter;
        pthread_cond_signal(&room->changed);
    }
    pthread_mutex_unlock(&room->mutex);
    return is_open;
}

void waiting_room_tell(void *room, const struct news *news)
{
    struct waiting_room *told = room;
    pthread_mutex_lock(&told->mutex);
    news_merge(&told->news, news);
    told->count++;
    if (told->waiters)
        pthread_cond_signal(&told->changed);
    pthread_mutex_unlock(&told->mutex);
}

void waiting_room_close(struct waiting_room *room)
{
    pthread_mutex_lock(&room->mutex);
    room->is_closed = true;
    pthread_cond_signal(&room->changed);
    pthread_mutex_unlock(&room->mutex);
}

void waiting_room_stop(struct waiting_room *room)
{
    if (!room)
        return;
    waiting_room_close(room);
    pthread_join(room->thread, NULL);
    free(room);
}
