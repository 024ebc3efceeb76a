/* Appends to the change log, in the transaction that makes each change. For the store's own use. */
#pragma once

#include "store/model/change_mask.h"
#include "store/write/workset.h"

/* Call before the entry is saved. */
bool changes_note(struct workset *set, struct entry *entry, int64_t now, struct change_mask *mask,
                  struct error *err);

/* Logs that a run that is RUNNING has stalled or recovered, if `is_stalled` is news. */
bool changes_note_stall(struct workset *set, const struct entry *run, bool is_stalled, int64_t now,
                        struct change_mask *mask, struct error *err);

bool changes_trim(struct db *db, struct error *err);
