/* Keeps the failures, goodput and progress of runs and attempts in step with the records they rest
 * on. For the store's own use. */
#pragma once

#include "store/model/change_mask.h"
#include "store/write/rechecks.h"

/* Call once every entry is saved. It saves what it changes, and notes stalls in `changed`. */
bool analysis_run(struct analysis *analysis, struct workset *set, const struct recheck_times *times,
                  struct change_mask *changed, struct error *err);

/* `values` has a diagnosis, which is dropped if the entry's failure is no longer the same. */
bool analysis_take_diagnosis(struct analysis *analysis, struct workset *set, struct entry *entry,
                             const struct value *values, struct error *err);

/* Analyses this one run or attempt of an earlier release afresh, and saves it. */
bool analysis_redo(struct workset *set, struct entry *entry, struct error *err);
