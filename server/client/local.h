/* Asks the API of a store in this process, as a client asks a server's. */
#pragma once

#include "server/client/client.h"
#include "store/store.h"

/* As client_send(), for a GET. A stream that waits for a change looks again a few times a second,
 * since another process may be the writer. */
bool local_send(struct store *store, const struct client_request *request,
                struct client_reply *reply, struct error *err);
