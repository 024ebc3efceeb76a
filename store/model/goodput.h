/* Where a run's time and resources went. All of it is wall-clock time: what a checkpoint saved is
 * left to progress/run_progress.h. Pure. */
#pragma once

#include "store/model/amounts.h"
#include "store/model/progress/periods.h"
#include "store/model/record.h"

/* Fills the run's derived `values`. The records have their histories, and the attempts are in
 * order. The rest is as for phases_of_run(). */
struct periods goodput_of_run(const struct record *run, const struct record *attempts, size_t count,
                              const int64_t *work_starts, struct value *values,
                              struct arena *arena);

void attempt_add_resources(const struct record *attempt, double factor, struct amounts *sum,
                           struct arena *arena);
double attempt_gpus(const struct record *attempt, struct arena *arena);

/* Of an attempt that has ended. `worker_resources` is about to be its ATTEMPT_WORKER_RESOURCES. */
struct value attempt_gpu_hours(const struct record *attempt, struct value worker_resources,
                               struct arena *arena);
