/* Keeps the failures and the goodput of runs and attempts in step with the records they rest on.
 * For the store's own use. */
#pragma once

#include "store/write/analysis_scope.h"

/* Call once every entry is saved. It saves what it changes. */
bool analysis_run(struct analysis *analysis, struct workset *set, struct error *err);

/* Analyses this one run or attempt afresh, and saves it. */
bool analysis_redo(struct workset *set, struct entry *entry, struct error *err);
