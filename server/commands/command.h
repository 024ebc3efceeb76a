#pragma once

#include "server/config/options.h"
#include "store/store.h"

extern const struct command serve_command, import_command, export_command, collect_command,
    backup_command, check_command, prune_command, migrate_command, run_command, logs_command,
    why_command, token_command;

/* Blocks SIGTERM and SIGINT; call it before any thread starts. */
void command_hold_signals(void);
void command_await_signal(void);

/* Opens --db for a command that writes and then exits. */
bool command_open_store(const struct options *options, struct store **store, struct error *err);
bool command_read_store(const struct options *options, struct store **store, struct error *err);

/* Logs the error, and gives the exit code. */
int command_fail(const struct error *err);
int command_misused(const char *command, const struct error *err);
