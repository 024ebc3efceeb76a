/* Diagnoses failures on a reader's snapshot. The writer only stores the results. */
#pragma once

#include "store/model/diagnosis/diagnosis.h"
#include "store/store.h"

/* Set the first two. */
struct diagnoser {
    struct store *store;
    const struct rulebook *rules;

    /* How far the search for diagnoses by other rules has come. */
    size_t kinds_searched;
    int64_t before_serial;
};

/* One transaction's worth of those that are queued and due. */
bool diagnose_some_pending(const struct diagnoser *diagnoser, bool *has_more, struct error *err);

/* One transaction's worth of the failures that these rules have not seen, the newest first. Each
 * record says which rules it had, so this goes on from where any earlier process stopped. */
bool diagnose_some_outdated(struct diagnoser *diagnoser, bool *has_more, struct error *err);

/* Until none is due. */
bool diagnose_all_pending(const struct diagnoser *diagnoser, struct error *err);
