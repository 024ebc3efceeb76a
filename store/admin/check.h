/* Verifies a database, and changes nothing in it. */
#pragma once

#include "store/write/scrub.h"

/* Tells of each fault in the engine's structures, in a record's history, or in the counters. Fails
 * if it cannot read on, and at the end if the text of any log was out of reach. */
bool check_database(const char *location, const struct scrubber *scrubber, fault_function *tell,
                    void *context, int64_t *records, struct error *err);
