/* The history that a command reads: that of --server, or else of --db. */
#pragma once

#include "server/client/client.h"
#include "server/ingest/sink.h"

struct history_source {
    struct client client;
    struct store *store; /* NULL for a server */
};

bool history_source_open(struct history_source *source, const struct options *options,
                         struct error *err);
void history_source_release(struct history_source *source);

bool history_source_get(struct history_source *source, const struct client_request *request,
                        struct client_reply *reply, struct error *err);

/* A run or a job. */
struct subject {
    const char *field; /* "run_id" or "job_id" */
    const char *id, *cluster;
    bool has_ended, has_failed;
};

/* By a run's id, else either id of a job, else a run's name. `cluster` may be NULL. If several fit,
 * the error lists them. */
bool history_source_find(struct history_source *source, const char *name, const char *cluster,
                         struct subject *subject, struct arena *arena, struct error *err);

/* The same, but never a job. */
bool history_source_find_run(struct history_source *source, const char *name, const char *cluster,
                             struct subject *run, struct arena *arena, struct error *err);
