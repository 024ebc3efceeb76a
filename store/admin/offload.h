/* Moves the data of sealed chunks of logs to the object store. A chunk is sealed once compaction
 * will not merge it. The database keeps the data until the object is there. */
#pragma once

#include <stdatomic.h>

#include "store/store.h"

/* Also deletes the objects that no chunk has any longer. Without an object store it does nothing.
 * `stop` may be NULL. */
bool offload_all(struct store *store, const atomic_bool *stop, struct error *err);
