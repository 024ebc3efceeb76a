/* The body of a delivery. */
#pragma once

#include "api/http/call.h"
#include "store/admin/webhooks.h"

/* Writes it from the record as it is now. It stays NULL if that has gone, is no longer of the
 * webhook's team, or does not pass its filter. */
bool message_write(const struct api *api, struct db *db, const struct webhook *webhook,
                   struct delivery *delivery, struct arena *arena, struct error *err);

const char *message_of_test(const struct webhook *webhook, int64_t time, struct arena *arena);
