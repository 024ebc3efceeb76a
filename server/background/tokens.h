/* Keeps a server's keyring and the stored tokens in step. */
#pragma once

#include "api/http/keyring.h"
#include "server/background/periodic.h"

bool token_upkeep_start(struct periodic *thread, struct keyring *keyring, struct store *store,
                        struct error *err);
