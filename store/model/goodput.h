/* Where a run's time and resources went. All of it is wall-clock time: Ray's events do not tell
 * what a checkpoint saved. Pure. */
#pragma once

#include "store/model/record.h"

/* Fills the run's derived `values`. The records have their histories, and the attempts are in
 * order. */
void goodput_of_run(const struct record *run, const struct record *attempts, size_t count,
                    struct value *values, struct arena *arena);

/* Of an attempt that has ended. `worker_resources` is about to be its ATTEMPT_WORKER_RESOURCES. */
struct value attempt_gpu_hours(const struct record *attempt, struct value worker_resources,
                               struct arena *arena);
