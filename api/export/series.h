/* A series as events: one for each chunk, as it is stored. */
#pragma once

#include "api/events/framer.h"
#include "api/proto/mapping.h"
#include "store/chunks/chunks.h"

/* Appends some chunks from the one with `*step` on, and moves that on: to 0 after the last. */
bool export_series_part(struct db *db, const struct record *series, int64_t *step,
                        enum event_format format, struct mapping *mapping, struct buffer *out,
                        struct error *err);
