/* Which reports on its workers go with a write to an attempt. */
#pragma once

#include "api/train/edit.h"

struct worker_reports {
    struct report *items;
    size_t count;
    bool any_changed;
};

/* The ranks of the workers in a body. */
struct ranks workers_named(const struct train_body *body, struct arena *arena);

/* The workers in the edit's body, if `with_given`; and all the others only if the attempt's status
 * or times change, since theirs follow those. `known` is NULL for a new attempt. */
bool workers_to_report(const struct edit *edit, const struct record *known,
                       const struct report *attempt, bool with_given,
                       struct worker_reports *reports, struct error *err);
