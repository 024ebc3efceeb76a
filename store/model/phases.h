/* How a run's duration divides into initializing, scheduling, running and restarting. Pure. */
#pragma once

#include "store/model/progress/periods.h"
#include "store/model/record.h"

/* Fills RUN_COUNTED_UNTIL among the run's `values` and, if its transitions were seen, the phases up
 * to that time. If they were not, but its progress was, its attempts stand in for them:
 * `work_starts` is as in progress/run_progress.h. Returns when it was running. The records have
 * their histories. */
struct periods phases_of_run(const struct record *run, const struct record *attempts, size_t count,
                             const int64_t *work_starts, struct value *values, struct arena *arena);

/* One that never got past PENDING did not. */
bool attempt_ran(const struct record *attempt);
