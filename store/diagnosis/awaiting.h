/* A failure is diagnosed a moment after it is stored. Whoever reads in that moment waits for it. */
#pragma once

#include <semaphore.h>

#include "store/store.h"

/* As snapshot_take(). It posts to `diagnoser` if there is something to wait for, and never waits
 * for long, nor for a backlog. */
bool snapshot_take_diagnosed(struct snapshot *snapshot, struct store *store, sem_t *diagnoser,
                             struct error *err);
