/* The command line. Each long option is also RUNLEDGER_<OPTION> in the environment. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "store/base/arena.h"
#include "store/base/error.h"

enum { EXIT_USAGE = 2 };

struct texts {
    const char **items;
    size_t count;
};

enum log_scope { LOGS_NONE, LOGS_APP, LOGS_ALL };

struct options {
    const char *db, *server, *listen, *log_level;
    const char *cluster, *name, *format, *kind, *since;
    const char *from, *to;
    const char *ray_ui, *rules;
    int64_t grace, lost_after, stall_after, max_body, poll_interval, metrics_window;
    const char *read_token, *write_token, *tls_cert, *tls_key, *tls_ca, *base_path;
    struct texts cors_origin, allow_host;
    int64_t max_connections, max_queue, client_timeout, query_timeout;
    bool no_auth;
    int64_t retain, retain_tasks, retain_logs, max_log;
    enum log_scope logs;
    bool ended, history, with_logs, with_progress, dry_run;
    struct texts follow, poll, poll_tokens, keep_env;
    struct texts labels;
    int64_t lease;
    const char *tensorboard, *run;
    const char *rank, *tail, *grep;
    bool live;
    const char *role, *team, *expires;
    struct texts prices, webhook_allow;
    const char *log_store, *s3_endpoint;
    struct texts paths;
};

struct command {
    const char *name;
    const char *summary;
    const char *operands; /* for the usage line; NULL if it takes none */
    const char *options;  /* their names, with spaces between */
    const char *notes;    /* no line may start with an option, or completion would offer it */
    const char *examples;
    int (*run)(const struct options *options);
    bool is_service;      /* it runs until it is told to stop, and stamps its logs */
    bool takes_a_command; /* options after its first operand are that command's */
};

/* `arguments` are those after the command's name. Text is borrowed from them, or is in the arena.
 */
bool options_parse(struct options *options, const struct command *command, char **arguments,
                   struct arena *arena, struct error *err);

void command_print_help(const struct command *command, FILE *out);
