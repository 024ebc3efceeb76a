/* Ties reporters, series and checkpoints that name only an actor to that worker's run and attempt,
 * whichever was stored first. The links are their analysis. For the store's own use. */
#pragma once

#include "store/write/analysis_scope.h"

/* Of a saved reporter, series or checkpoint. */
bool progress_note_change(struct analysis *analysis, struct workset *set, struct entry *entry,
                          const struct record *before, struct error *err);

/* Notes that something in the entry's cluster may be ready to be tied. */
void progress_note_actor(struct analysis *analysis, struct workset *set, const struct entry *entry);

/* Call once every entry is saved. It saves what it ties, and notes their runs. */
bool progress_tie(struct analysis *analysis, struct workset *set, struct error *err);
