/* Imports the logs that a list of files has found. */
#pragma once

#include "server/ingest/files.h"
#include "server/ingest/sink.h"

struct log_import {
    struct sink *sink;
    const char *cluster; /* in place of a session folder's name; may be NULL */
    const char *name;    /* for the clusters; may be NULL */
    void (*note_progress)(void *context, uint64_t bytes_done);
    void *context;

    int64_t log_count, new_bytes;
    size_t failures; /* each was logged */
};

/* The list must be sorted. It fails only if the sink does. */
bool log_import_run(struct log_import *import, const struct file_list *list, struct error *err);
