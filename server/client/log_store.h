/* --log-store, as the process's object store. */
#pragma once

#include "server/config/options.h"

/* Does nothing without that option. The options must last until it is closed. */
bool log_store_open(const struct options *options, struct error *err);
void log_store_close(void);
