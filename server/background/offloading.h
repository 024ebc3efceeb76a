/* Moves the text of logs to the --log-store, and deletes there what has gone. */
#pragma once

#include "server/background/periodic.h"

/* Does nothing without such a store. */
bool offloading_start(struct periodic *thread, struct store *store, struct error *err);
