/* From a request to its route. */
#pragma once

#include "api/http/call.h"

extern const struct route routes[];
extern const size_t route_count;

/* Takes the base path off the request, finds the route, and checks access and the parameters.
 * False if that has settled the response. */
bool call_route(struct call *call);
