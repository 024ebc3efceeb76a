/* Works through the outbox: writes each delivery's body, and wakes its webhook's sender. */
#pragma once

#include "api/http/call.h"
#include "server/background/periodic.h"

/* All zeroes is one that is not running. */
struct dispatcher {
    struct periodic thread;
    const struct api *api;
    struct map senders; /* by webhook */
    struct arena arena;
};

bool dispatcher_start(struct dispatcher *dispatcher, const struct api *api, struct error *err);
void dispatcher_stop(struct dispatcher *dispatcher);
