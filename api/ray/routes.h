/* Ray's own read API, under /clusters/{id or name}/ and, for the newest cluster, at the root. */
#pragma once

#include "api/http/call.h"

/* The route that serves all of it, if the path is one of its own; else NULL. */
const struct route *ray_route_for(const char *path);
