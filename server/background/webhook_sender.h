/* A thread that sends one webhook's deliveries while some are due, so that a receiver that is slow
 * or dead delays no other. */
#pragma once

#include <pthread.h>

#include "api/http/call.h"

/* Set the first three. */
struct webhook_sender {
    const struct api *api;
    const char *webhook;
    const atomic_bool *stop;

    pthread_t thread;
    bool is_started;
    atomic_bool is_done;
    int64_t rests_until; /* by the monotonic clock */
};

/* Starts it, unless it is at work or has just failed. */
void webhook_sender_wake(struct webhook_sender *sender);
void webhook_sender_join(struct webhook_sender *sender);
