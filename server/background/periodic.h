/* A thread that does some work now and then, and when it is woken. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "store/store.h"

/* Set the first five. All zeroes is one that is not running. */
struct periodic {
    const char *name;
    int64_t interval;
    void (*work)(struct periodic *periodic); /* returns soon after `stop` is set */
    const void *context;
    bool is_on_every_server; /* else one does it, of those that share a database */

    struct store *store; /* once it has started */
    pthread_t thread;
    sem_t wake;
    atomic_bool stop;
};

bool periodic_start(struct periodic *periodic, struct store *store, struct error *err);
void periodic_stop(struct periodic *periodic);
