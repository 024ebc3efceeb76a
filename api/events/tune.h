/* Tune's saved state of an experiment, experiment_state-<time>.json, as events on its trials. */
#pragma once

#include "api/events/stream.h"
#include "api/json/secrets.h"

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

/* Appends one line of JSON for each trial, as an export would. They name no cluster. */
bool tune_convert(const struct tune_state_file *saved, struct buffer *events, struct error *err);
