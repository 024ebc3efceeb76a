/* Tune's saved state of an experiment, experiment_state-<time>.json, as reports on its trials. */
#pragma once

#include "api/events/stream.h"
#include "api/json/secrets.h"
#include "store/model/report.h"

bool tune_is_state_file(const char *file_name);

struct tune_state_file {
    const char *file_name;
    const char *experiment; /* Tune names the folder after it */
    struct stream *contents;
    struct kept_env kept_env;

    /* Called for each trial that cannot be read. */
    void (*reject)(void *context, const struct error *why);
    void *context;
};

/* Adds a report for each trial. They name no cluster. `started` is when Tune's session did. */
bool tune_read_state(const struct tune_state_file *saved, struct batch *trials, int64_t *started,
                     struct error *err);

/* A member that is Python's time.time(), or null. */
struct value tune_read_seconds(const json_t *object, const char *key);
