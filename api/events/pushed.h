/* The events that Ray's aggregator pushes. They fold into the same records as the files' do. */
#pragma once

#include "api/events/pushed_type.h"

/* NULL for a name that we do not know. */
const struct pushed_type *pushed_type_named(const char *name);

/* Adds the event's reports to the batch; if it fails, some may have been added. */
bool pushed_event_read(const struct pushed_type *type, const json_t *event, const char *cluster,
                       struct mapping *mapping, struct batch *batch, struct error *err);
