/* Files that are one JSON value, as Python wrote it, and not events. */
#pragma once

#include "api/events/stream.h"
#include "api/json/json.h"

json_t *document_parse(struct stream *contents, struct error *err);

/* Reads the start of a text such as 2026-01-31_09-30-00.json as UTC. 0 if it is no time. */
int64_t time_in_file_name(const char *text);
