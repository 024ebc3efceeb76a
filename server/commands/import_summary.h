/* What `runledger import` has done, and how it says so. */
#pragma once

#include "server/commands/command.h"
#include "server/commands/progress.h"
#include "server/ingest/experiment_import.h"
#include "server/ingest/files.h"
#include "server/ingest/log_import.h"
#include "server/ingest/replies.h"
#include "server/ingest/sink.h"

struct import {
    const struct options *options;
    struct file_list list;
    struct store *store; /* NULL with --server */
    struct rulebook *rules;
    struct sink *sink;
    struct neighbours neighbours;
    struct replies replies; /* of one session, to be sent after its events */
    struct log_import logs;
    struct experiment_import experiments;
    int64_t event_count;      /* before the logs, which travel to a server as events too */
    int64_t checkpoint_count; /* that only snapshots told of */
    size_t own_cluster_count; /* the sink's first; a snapshot may add one that has not ended */
    bool overrides_session;
    struct progress progress;
    uint64_t bytes_done;
};

/* Logs its counts, and warns of options that seem to have been mistaken. */
void import_summarise(struct import *import, int64_t elapsed);
