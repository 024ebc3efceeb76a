/* Reading a database of an earlier release without changing it, so that it can still be served by
 * that release, or be a backup on a read-only disk. What is read is an upgraded, temporary copy. */
#pragma once

#include "store/store.h"

/* `copy` is NULL if the database needs none. Call it inside a transaction on `db`. */
bool older_copy(struct db **copy, struct db *db, const struct scrubber *scrubber,
                struct error *err);

/* A read-only store of a database of any release, for one snapshot at a time. It takes no lock, so
 * it works beside a running server. */
bool older_open_store(struct store **store, const char *location, const struct scrubber *scrubber,
                      struct error *err);
