/* Text that a trainer posts to a run. Each attempt, rank and stream has a log of its own. */
#pragma once

#include "api/http/call.h"
#include "store/query/query.h"

/* Packs the body into the call's batch, as pieces of `log`, which does not know its run yet. */
bool posted_lines_parse(struct call *call, struct report *log, struct error *err);

/* Gives the log its identity, and what its worker's record knows. */
bool posted_lines_identify(struct call *call, struct db *db, const struct record *run,
                           struct report *log, struct error *err);
