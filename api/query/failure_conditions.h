/* The parameters that select failures. */
#pragma once

#include "api/http/call.h"
#include "store/query/failures.h"

/* The filters on runs, and whichever of the conditions on failures the route takes. */
bool parse_failure_conditions(struct call *call, struct failure_query *query, struct error *err);
