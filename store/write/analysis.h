/* Keeps the failures and the goodput of runs and attempts in step with the records they rest on.
 * For the store's own use. */
#pragma once

#include "store/write/workset.h"

/* The entries that need it, by their addresses. All zeroes is none. */
struct analysis {
    struct map attempts, runs;
};

bool analysis_note_change(struct analysis *analysis, struct workset *set, struct entry *entry,
                          const struct record *before, struct error *err);

/* Call once every entry is saved. It saves what it changes. */
bool analysis_run(struct analysis *analysis, struct workset *set, struct error *err);
