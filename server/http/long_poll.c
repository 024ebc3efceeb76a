#include "server/http/long_poll.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "store/base/timestamp.h"

/* Changes gather for this long between two rounds, so that a flood of commits is not one of
 * queries.
 */
#define PAUSE (20 * MILLISECOND)

struct long_poll {
    struct pool *pool;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t changed;
    struct waiter *waiters;
    struct change_mask gathered; /* since the last round */
    uint64_t count, count_at_last_round;
    bool is_closed;
};

/* Gives the time at which the next waiter is due. */
static int64_t wake(struct long_poll *polls)
{
    const int64_t now = time_monotonic();
    int64_t next = now + HOUR;
    for (struct waiter **link = &polls->waiters; *link;) {
        struct waiter *waiter = *link;
        const bool missed_a_round = waiter->seen < polls->count_at_last_round;
        const bool has_news = waiter->seen < polls->count &&
                              change_mask_concerns(&polls->gathered, &waiter->wait->interest);
        waiter->seen = polls->count;
        if (polls->is_closed || missed_a_round || has_news || waiter->wait->until <= now) {
            *link = waiter->next;
            pool_submit(polls->pool, waiter->job);
        } else {
            next = MIN(next, waiter->wait->until);
            link = &waiter->next;
        }
    }
    polls->gathered = (struct change_mask){0};
    polls->count_at_last_round = polls->count;
    return next;
}

static void *run(void *context)
{
    struct long_poll *polls = context;
    pthread_mutex_lock(&polls->mutex);
    for (int64_t next = wake(polls); !polls->is_closed; next = wake(polls)) {
        time_wait_until(&polls->changed, &polls->mutex, next);
        pthread_mutex_unlock(&polls->mutex);
        nanosleep(&(struct timespec){0, PAUSE}, NULL);
        pthread_mutex_lock(&polls->mutex);
    }
    pthread_mutex_unlock(&polls->mutex);
    return NULL;
}

bool long_poll_start(struct long_poll **started, struct pool *pool, struct error *err)
{
    struct long_poll *polls = heap_alloc(sizeof *polls);
    *polls = (struct long_poll){pool, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    const int failure = pthread_create(&polls->thread, NULL, run, polls);
    if (failure) {
        free(polls);
        return error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
    }
    *started = polls;
    return true;
}

uint64_t long_poll_count(struct long_poll *polls)
{
    pthread_mutex_lock(&polls->mutex);
    const uint64_t count = polls->count;
    pthread_mutex_unlock(&polls->mutex);
    return count;
}

bool long_poll_enter(struct long_poll *polls, struct waiter *waiter)
{
    pthread_mutex_lock(&polls->mutex);
    const bool is_open = !polls->is_closed;
    if (is_open) {
        waiter->next = polls->waiters;
        polls->waiters = waiter;
        pthread_cond_signal(&polls->changed);
    }
    pthread_mutex_unlock(&polls->mutex);
    return is_open;
}

void long_poll_tell(void *polls, const struct change_mask *changed)
{
    struct long_poll *told = polls;
    pthread_mutex_lock(&told->mutex);
    change_mask_merge(&told->gathered, changed);
    told->count++;
    if (told->waiters)
        pthread_cond_signal(&told->changed);
    pthread_mutex_unlock(&told->mutex);
}

void long_poll_close(struct long_poll *polls)
{
    pthread_mutex_lock(&polls->mutex);
    polls->is_closed = true;
    pthread_cond_signal(&polls->changed);
    pthread_mutex_unlock(&polls->mutex);
}

void long_poll_stop(struct long_poll *polls)
{
    if (!polls)
        return;
    long_poll_close(polls);
    pthread_join(polls->thread, NULL);
    free(polls);
}
