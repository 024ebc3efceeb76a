/* --retain and --retain-tasks: a thread that prunes now and then. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "server/config/options.h"
#include "store/retention/prune.h"

/* All zeroes is one that is not running. */
struct retention {
    int64_t retain, retain_tasks;
    struct store *store; /* once it has started */
    pthread_t thread;
    sem_t wake;
    atomic_bool stop;
};

/* A fault in the options is ERROR_INVALID. */
bool retention_configure(struct retention *retention, const struct options *options,
                         struct error *err);

/* Does nothing if everything is to be kept. */
bool retention_start(struct retention *retention, struct store *store, struct error *err);
void retention_stop(struct retention *retention);
