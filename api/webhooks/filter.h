/* A webhook's filter, which is the query string of a list. */
#pragma once

#include "api/http/call.h"
#include "store/query/query.h"

/* `filter` may be NULL. It is ERROR_INVALID if a list of that kind would refuse it. */
bool webhook_filter_parse(const struct api *api, const char *filter, const struct kind *kind,
                          struct query *query, struct arena *arena, struct error *err);
