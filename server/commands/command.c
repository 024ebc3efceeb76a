#include "server/commands/command.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "api/events/unparsed.h"
#include "store/admin/older.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"
#include "store/db/db.h"

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

void command_hold_signals(void)
{
    const sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

void command_await_signal(void)
{
    const sigset_t signals = stop_signals();
    int received;
    sigwait(&signals, &received);
    log_info("stopping on SIG%s", sigabbrev_np(received));
}

/* Alone, it infers nothing until it is told to, since no feed can have its say meanwhile. Beside
 * servers it keeps the usual times, for they will hold the rechecks that it queues. */
bool command_open_store(const struct options *options, struct store **store, struct error *err)
{
    const bool is_shared = db_is_shared(options->db);
    const struct kept_env kept = {options->keep_env.items, options->keep_env.count};
    const struct store_options settings = {options->db,
                                           .grace = is_shared ? options->grace : DURATION_MAX,
                                           .lost_after =
                                               is_shared ? options->lost_after : DURATION_MAX,
                                           .stall_after = options->stall_after,
                                           .max_log = options->max_log,
                                           .scrubber = upgrade_scrubber(&kept)};
    return store_open(store, &settings, err);
}

bool command_read_store(const struct options *options, struct store **store, struct error *err)
{
    const struct scrubber scrubber = upgrade_scrubber(NULL);
    return older_open_store(store, options->db, &scrubber, err);
}

int command_fail(const struct error *err)
{
    log_error("%s", err->message);
    return EXIT_FAILURE;
}

int command_misused(const char *command, const struct error *err)
{
    log_error("%s; see `runledger %s%s--help`", err->message, command, *command ? " " : "");
    return EXIT_USAGE;
}
