/* Where jobs wait, with no thread of their own, for a change in the store or for their time.
 * Changes are counted, and a handler notes the count before it looks, so one that is parked after
 * its change came is still woken. */
#pragma once

#include "api/http/call.h"
#include "server/http/pool.h"

struct waiter {
    struct job *job;
    const struct wait *wait;
    uint64_t seen; /* long_poll_count(), from before the job last looked */
    struct waiter *next;
};

struct long_poll;

bool long_poll_start(struct long_poll **polls, struct pool *pool, struct error *err);

/* How many changes it has been told of. */
uint64_t long_poll_count(struct long_poll *polls);

/* Its job goes to the pool when the wait is over; at once if a change came while it was looking.
 * False if it is closed. */
bool long_poll_enter(struct long_poll *polls, struct waiter *waiter);

/* For store_watch(). */
void long_poll_tell(void *polls, const struct change_mask *changed);

/* Sends everyone to the pool, and lets nobody in again. */
void long_poll_close(struct long_poll *polls);
void long_poll_stop(struct long_poll *polls);
