/* Which attempts and runs must be analysed again after a change. For the store's own use. */
#pragma once

#include "store/model/amounts.h"
#include "store/write/workset.h"

/* The entries that need it, by their addresses. All zeroes is none. */
struct analysis {
    struct map attempts, runs;
    struct map added_resources; /* to the workers of an attempt, as struct amounts */
    struct map untied_clusters; /* their ids, by their keys; see progress_links.h */
};

bool analysis_note_change(struct analysis *analysis, struct workset *set, struct entry *entry,
                          const struct record *before, struct error *err);

/* Notes the run that the attempt belongs to, if any. */
bool analysis_note_run_of(struct analysis *analysis, struct workset *set,
                          const struct record *attempt, struct error *err);

void analysis_note_run(struct analysis *analysis, struct workset *set, struct entry *run);

/* Notes the run that a reporter, series or checkpoint belongs to, if any. */
bool analysis_note_progress_of(struct analysis *analysis, struct workset *set,
                               const struct record *record, struct error *err);

struct amounts *analysis_added_resources(struct analysis *analysis, struct workset *set,
                                         const struct entry *attempt);
