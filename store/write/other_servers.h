/* Where servers share a database: a thread that learns what the others commit, and a connection
 * that holds this one's claims. For the store's own use.
 *
 * Migrations and inference fall to whichever server has the turn to write. Each polled URL,
 * retention, offloading and webhooks are claimed by one of the servers that were given them, and
 * another takes over when that one's connection ends. */
#pragma once

#include "store/write/writer.h"

struct other_servers;

bool other_servers_start(struct other_servers **other_servers, const char *location,
                         struct writer *writer, struct error *err);
void other_servers_stop(struct other_servers *other_servers);

/* As store_claim(). */
void other_servers_claim(struct other_servers *other_servers, const char *work, bool *is_ours);
