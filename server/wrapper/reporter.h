/* A thread that keeps a server told of a run, whether or not the server is there at the time. */
#pragma once

#include "server/wrapper/scalars.h"

/* All zeroes, but for `api.run`, `backlog` and `scalars`, is one that has not started. */
struct run_reporter {
    struct run_api api;
    struct backlog *backlog;
    struct scalars scalars;

    pthread_t thread;
    atomic_bool give_up;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct run_end {
        struct run_ending ending; /* no status until the command has exited */
        int64_t time, known_since;
    } end;
    bool is_done;

    /* The thread's own. */
    bool is_registered, has_sent_end, has_warned;
    int64_t next_heartbeat, last_success;
    struct outgoing_log *sending_to;
    struct buffer sending; /* the server may have it already, so it must be repeated as it is */
    size_t sent, request_size;
};

bool reporter_start(struct run_reporter *reporter, const struct options *options,
                    struct error *err);

/* Waits a bounded time for the server to have everything, and warns of what it has not. */
void reporter_finish(struct run_reporter *reporter, struct run_ending ending);
