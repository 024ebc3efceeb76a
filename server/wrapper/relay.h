/* A thread that passes one of the command's streams on, and files a copy. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "server/wrapper/ranks.h"
#include "store/base/error.h"

struct relay {
    struct rank_filer filer;

    int from, to;
    pthread_t thread;
    atomic_bool command_has_exited, is_done;
    atomic_bool is_given_up; /* on its reader: what is left is only filed */
    bool has_warned;
};

/* It closes `from` and raises SIGCHLD when it is done: at the end of the stream or, since a daemon
 * may hold that open, a moment after `command_has_exited` is set and all that was written by then
 * has passed. */
bool relay_start(struct relay *relay, int from, int to, struct error *err);

/* Waits for it, but only briefly if its reader has stopped reading. */
void relay_stop(struct relay *relay);
