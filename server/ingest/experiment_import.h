/* Imports the Tune experiments among a list of files. */
#pragma once

#include "server/ingest/files.h"
#include "server/ingest/sink.h"

struct experiment_import {
    struct sink *sink;
    const char *cluster; /* that the user gave, or NULL */

    /* These start as zeros. */
    int64_t trial_count, file_count;
};

/* An experiment that cannot be read is logged, and counts among the list's failures. */
bool experiment_import_run(struct experiment_import *import, struct file_list *list,
                           struct error *err);
