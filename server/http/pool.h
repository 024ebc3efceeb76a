/* A few threads that run jobs in the order they were given. */
#pragma once

#include "store/base/error.h"

struct job {
    void (*run)(void *context);
    void *context;
    struct job *next;
};

struct pool;

bool pool_start(struct pool **pool, size_t threads, struct error *err);

/* Borrows the job until it starts to run. */
void pool_submit(struct pool *pool, struct job *job);

/* Runs what was submitted first. */
void pool_stop(struct pool *pool);
