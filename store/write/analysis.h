/* Keeps the failures and the goodput of runs and attempts in step with the records they rest on.
 * For the store's own use. */
#pragma once

#include "store/write/workset.h"

/* The entries that need it, by their addresses. All zeroes is none. */
struct analysis {
    struct map attempts, runs;
    struct map added_resources; /* to the workers of an attempt, as struct amounts */
};

bool analysis_note_change(struct analysis *analysis, struct workset *set, struct entry *entry,
                          const struct record *before, struct error *err);

/* Call once every entry is saved. It saves what it changes. */
bool analysis_run(struct analysis *analysis, struct workset *set, struct error *err);

/* Analyses this one run or attempt afresh, and saves it. */
bool analysis_redo(struct workset *set, struct entry *entry, struct error *err);
