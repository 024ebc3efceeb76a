/* Sends the trials of a Tune experiment, from its snapshots and its trials' folders. */
#pragma once

#include "server/ingest/experiment_files.h"
#include "server/ingest/trial_origin.h"

/* What has been sent of one, so that only what changes is sent again. All zeroes is nothing. */
struct experiment {
    int64_t started; /* Tune's session, which each resume starts afresh */
    struct trial_origin origin;
    struct map trials;
    struct arena arena;
};

struct experiment_reading {
    const struct experiment_files *files;
    struct sink *sink; /* flushed, since it is asked what it has */

    /* Each may be NULL. The first stands, the second holds unless the receiver knows better, and
     * the third is for when all else fails. */
    const char *cluster, *likely_cluster, *last_resort;
    bool may_guess; /* by the time alone */

    /* These start as zeros. */
    int64_t trial_count;  /* that were sent */
    struct error problem; /* of the last snapshot that could not be read */
    bool lacks_cluster;   /* so nothing was sent */
    bool lacks_job;
};

/* It fails only if the sink does. */
bool experiment_send(struct experiment *experiment, struct experiment_reading *reading,
                     struct error *err);
void experiment_release(struct experiment *experiment);
