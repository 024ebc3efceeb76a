/* The live feeds of one process. Each has a thread and a sink of its own, so none delays another.
 */
#pragma once

#include <pthread.h>

#include "server/config/options.h"
#include "server/ingest/sink.h"

struct feed;

/* All zeroes is none. */
struct feeds {
    const struct options *options;
    struct store *store;   /* NULL in a collector */
    const char *collector; /* this machine's name, if the events go to another runledger */
    struct feed *items;
    const char **ids;
    size_t count;
    struct arena arena;

    pthread_mutex_t mutex; /* guards `running`, and changes of the two flags */
    pthread_cond_t changed;
    size_t running;
    atomic_bool is_stopping; /* finish what is at hand */
    atomic_bool must_stop;   /* the time for that is up */
};

/* Checks the options; a fault in them is ERROR_INVALID. */
bool feeds_configure(struct feeds *feeds, const struct options *options, struct error *err);

/* Into the store, or without one to the options' server. Stop them even if this fails. */
bool feeds_start(struct feeds *feeds, struct store *store, struct error *err);

/* Gives them `drain_time` to deliver the last events, and says whether they did. */
bool feeds_stop(struct feeds *feeds, int64_t drain_time);
void feeds_release(struct feeds *feeds);
