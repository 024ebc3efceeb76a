#include "server/commands.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "store/base/log.h"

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
