/* Where jobs wait, with no thread of their own, for news from the store or for their time. */
#pragma once

#include "api/http/call.h"
#include "server/http/pool.h"

struct waiter {
    struct job *job;
    const struct wait *wait;
    uint64_t seen; /* waiting_room_count(), from before the job last looked */
    struct waiter *next;
};

struct waiting_room;

bool waiting_room_start(struct waiting_room **room, struct pool *pool, struct error *err);

/* How much news has come. */
uint64_t waiting_room_count(struct waiting_room *room);

/* Its job goes to the pool when the wait is over; at once if news came while it was looking. False
 * if the room is closed. */
bool waiting_room_enter(struct waiting_room *room, struct waiter *waiter);

/* For store_watch(). */
void waiting_room_tell(void *room, const struct news *news);

/* Sends everyone to the pool, and lets nobody in again. */
void waiting_room_close(struct waiting_room *room);
void waiting_room_stop(struct waiting_room *room);
