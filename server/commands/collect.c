#include <stdlib.h>

#include "server/commands/command.h"
#include "server/feeds/feeds.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

/* Kubernetes kills a container 30 seconds after it has asked it to stop. */
#define DRAIN_TIME (20 * SECOND)

static bool check_options(const struct options *options, struct error *err)
{
    if (!options->server)
        return error_invalid(err, "collect needs --server URL");
    return options->follow.count || options->poll.count ||
           error_invalid(err, "collect needs --follow DIR or --poll URL");
}

static int collect(const struct options *options)
{
    command_hold_signals();
    struct error err;
    SCOPED(feeds) feeds = {0};
    if (!check_options(options, &err) || !feeds_configure(&feeds, options, &err))
        return err.kind == ERROR_INVALID ? command_misused("collect", &err) : command_fail(&err);
    if (!feeds_start(&feeds, NULL, &err)) {
        feeds_stop(&feeds, 0);
        return command_fail(&err);
    }
    command_await_signal();
    if (!feeds_stop(&feeds, DRAIN_TIME)) {
        log_error("stopped before the server had everything; the files still hold what is missing");
        return EXIT_FAILURE;
    }
    log_info("stopped");
    return EXIT_SUCCESS;
}

const struct command collect_command = {
    .name = "collect",
    .summary = "Follow and poll a cluster from beside it, and upload to a server",
    .options =
        "server follow poll poll-interval poll-token-file logs write-token-file tls-ca log-level ",
    .notes = "  It needs at least one feed, and finds Ray's token as serve does. It needs no\n"
             "  disk, since its bookmarks are on the server, and it resumes from them after an\n"
             "  outage of either side. Polled rows wait in memory while the server is down. Past\n"
             "  256 MiB they are dropped, and everything is listed afresh.\n"
             "\n"
             "  It sends a heartbeat every 10 s, or every quarter of the server's --lost-after\n"
             "  if that is shorter. Among many sessions, the quiet ones get one a minute and the\n"
             "  ENDED ones none.\n"
             "\n"
             "  On SIGTERM it reads on until the files have been quiet for 2 s and the server\n"
             "  has everything. After 20 s it gives up, and exits with 1. Its feeds become\n"
             "  STOPPED, which fires no alert.\n"
             "\n"
             "  It sends events unredacted, and logs masked. A server of release 0.1.0 gets only\n"
             "  the events. An event past 64 MiB is skipped, as is one over 1 MiB that the\n"
             "  server refuses as too large. That is logged, and the server lists it among the\n"
             "  unparsed, without its text.\n",
    .examples = "  runledger collect --server http://runledger:8270 --follow prod=/tmp/ray \\\n"
                "      --poll prod=http://localhost:8265\n",
    .run = collect,
    .is_service = true,
};
