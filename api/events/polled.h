/* Rows of Ray's live lists. A poller wraps each in an event of our own, so that they take the same
 * way to the store as any other, from a collector too:
 *
 *   {"source_type": "RUNLEDGER_POLLED", "cluster": ..., "list": "actors", "timestamp_ns": ...,
 *    "window_s": 10, "event_data": {the row}}
 *
 * `window_s` is the time since the poll before; a first poll has none. */
#pragma once

#include "api/events/binding.h"

#define POLLED_TYPE "RUNLEDGER_POLLED"

/* Adds the row's reports to the batch; if it fails, some may have been added. */
bool polled_event_read(const json_t *event, const char *cluster, struct mapping *mapping,
                       struct batch *batch, struct error *err);
