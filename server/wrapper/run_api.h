/* The requests that report one run to a server. Each may be repeated. */
#pragma once

#include "server/client/client.h"
#include "server/wrapper/backlog.h"
#include "server/wrapper/ending.h"

/* Where the server puts a run that names no cluster. */
#define REPORTED_RUNS_CLUSTER "default"

struct reported_run {
    const char *id, *attempt_id, *name;
    struct texts labels; /* each is KEY=VALUE */
    int64_t start_time, lease;
};

struct run_api {
    struct client client;
    struct reported_run run;
    struct client_reply reply; /* to the last request */
    struct error err;          /* of the last that failed */
};

bool run_api_register(struct run_api *api);
bool run_api_heartbeat(struct run_api *api);
bool run_api_end(struct run_api *api, struct run_ending ending, int64_t time);

/* Sends the text at the log's offset, and moves that on. */
bool run_api_append(struct run_api *api, struct outgoing_log *log, const char *text, size_t size);

/* Lines of JSON. */
bool run_api_send_events(struct run_api *api, const char *events, size_t size);

void run_api_release(struct run_api *api);
