/* While no server was there, no progress could reach us, so that time is no stall. For the store's
 * own use. */
#pragma once

#include "store/write/workset.h"

/* For each open run with progress, notes the time from when it was last looked at until now. */
bool outages_note(struct workset *set, int64_t now, struct error *err);
