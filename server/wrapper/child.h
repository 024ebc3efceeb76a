/* The command's process: starting it, passing signals to it, and waiting for it. */
#pragma once

#include <sys/types.h>

#include "server/wrapper/backlog.h"
#include "server/wrapper/ending.h"
#include "server/wrapper/relay.h"

struct child {
    pid_t pid;
    struct relay relays[STREAM_COUNT]; /* the caller gives each its filer */
};

/* Call it before any thread starts; it leaves the signals that it passes on blocked. A command
 * that cannot be run is a child that says so and exits as a shell would. */
bool child_start(struct child *child, char *const *arguments, struct error *err);

/* Until it has exited and its output has been passed on. */
struct command_exit child_wait(struct child *child);
