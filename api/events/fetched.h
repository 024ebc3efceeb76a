/* A dashboard's replies, as KubeRay saves them, turned into polled rows. */
#pragma once

#include "api/events/stream.h"
#include "api/json/json.h"

/* Whether we store anything of the reply in a file of this name. */
bool fetched_is_known(const char *file_name);

/* Appends the reply's events to the array, without cluster or time, and raises `latest` to each
 * time that they state. */
bool fetched_read(const char *file_name, struct stream *contents, json_t *events, int64_t *latest,
                  struct error *err);

/* Appends a line of JSON for each of those events, as if a first poll had found it at `time`. */
void fetched_put(const json_t *events, const char *cluster, int64_t time, struct buffer *lines);
