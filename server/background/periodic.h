/* A thread that does some work now and then. Of the servers that share a database, one does it. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "store/store.h"

/* Set the first four. All zeroes is one that is not running. */
struct periodic {
    const char *name;
    int64_t interval;
    void (*work)(struct periodic *periodic); /* returns soon after `stop` is set */
    const void *context;

    struct store *store; /* once it has started */
    pthread_t thread;
    sem_t wake;
    atomic_bool stop;
};

bool periodic_start(struct periodic *periodic, struct store *store, struct error *err);
void periodic_stop(struct periodic *periodic);
