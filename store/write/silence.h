/* What silence proves about a cluster. Each sign of life puts off a recheck by `lost_after`, so a
 * recheck that comes due is itself the evidence. For the store's own use. */
#pragma once

#include "store/write/rechecks.h"

bool silence_note_change(struct workset *set, const struct recheck_times *times,
                         struct entry *entry, const struct record *before, struct error *err);

/* The recheck of a cluster or a feed has come due. */
bool silence_recheck(struct workset *set, const struct recheck_times *times, struct entry *entry,
                     struct error *err);
