/* Tune's files name neither a cluster nor a job, so the receiver is asked. One that is too
 * old to say knows of none. Each of these leaves its result as it is unless there is just one.
 */
#pragma once

#include "server/ingest/trial_folder.h"

/* A NULL cluster is any. */
struct trial_origin {
    const char *cluster, *job;
};

/* Those of the actor that ran the trial. */
bool origin_by_actor(struct sink *sink, const struct report *trial,
                     const struct trial_folder *folder, struct trial_origin *origin,
                     struct arena *arena, struct error *err);

/* The cluster that has the trial already, unless that was before Tune was resumed at `started`. */
bool origin_by_record(struct sink *sink, const struct report *trial, int64_t started,
                      struct trial_origin *origin, struct arena *arena, struct error *err);

/* The cluster that ran a job at that time. */
bool origin_by_time(struct sink *sink, int64_t time, struct trial_origin *origin,
                    struct arena *arena, struct error *err);
