/* What /metrics shows, in four parts. */
#pragma once

#include "api/http/call.h"

/* Series for single runs: the open ones, and those that ended within the window. */
bool write_run_metrics(struct call *call, struct buffer *out, struct error *err);

bool write_feed_metrics(struct call *call, struct buffer *out, struct error *err);

/* Counts of records, and then the feeds. */
bool write_history_metrics(struct call *call, struct buffer *out, struct error *err);

void write_health_metrics(const struct api *api, struct buffer *out);
