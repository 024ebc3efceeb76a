/* Ray's export events, to and from reports. */
#pragma once

#include "api/events/source.h"

/* The source of an event with a "source_type", or NULL. */
const struct source *export_event_source(const json_t *event);

/* Adds the event's reports to the batch; if it fails, some may have been added. */
bool export_event_read(const struct source *source, const json_t *event, const char *cluster,
                       struct mapping *mapping, struct batch *batch, struct error *err);

/* Builds the event in the mapping's arena. `position` tells it from others on the same record. */
Runledger__ExportEvent *export_event_write(const struct export_item *item, size_t position,
                                           struct mapping *mapping);

ProtobufCMessage *export_event_payload(const Runledger__ExportEvent *event);
