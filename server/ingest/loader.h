/* Carries batches to the store's writer in order, while the caller decodes the next. */
#pragma once

#include "store/store.h"

struct loader;

/* A bulk loader keeps the writer to itself for many batches on end, which spares most of the writes
 * to the disk. It is for a store that nobody else is writing to. */
struct loader *loader_new(struct store *store, bool is_bulk);

/* Takes the batch over, and leaves it empty. A failure is that of an earlier batch: all since the
 * last commit are then dropped, and this one too. */
bool loader_add(struct loader *loader, struct batch *batch, struct error *err);

/* Returns once every batch is durable, and adds the number of events that had expired. */
bool loader_flush(struct loader *loader, int64_t *expired, struct error *err);

/* Flushes first. */
void loader_free(struct loader *loader);
