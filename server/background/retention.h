/* --retain, --retain-tasks and --retain-logs: pruning now and then. */
#pragma once

#include "server/background/periodic.h"
#include "server/config/options.h"
#include "store/retention/prune.h"

struct retention {
    struct retain retain;
    struct periodic thread;
};

/* A fault in the options is ERROR_INVALID. */
bool retention_configure(struct retention *retention, const struct options *options,
                         struct error *err);

/* Does nothing if everything is to be kept. */
bool retention_start(struct retention *retention, struct store *store, struct error *err);
