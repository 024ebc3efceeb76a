#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/commands.h"
#include "server/http_server.h"
#include "server/listener.h"
#include "store/base/log.h"

static bool serve_until_signal(const struct options *options, const struct listener *listener,
                               struct store *store, const sigset_t *signals, struct error *err)
{
    const struct api api = {
        store, {options->keep_env.items, options->keep_env.count}, (size_t)options->max_body};
    struct http_server *server;
    if (!http_server_start(&server, listener->socket, &api, err))
        return false;
    if (!listener->is_loopback)
        log_warning("anyone who can reach this address can read and write: runledger has no "
                    "access control of its own");
    log_info("listening on %s", listener->url);

    int received;
    sigwait(signals, &received);
    log_info("stopping on SIG%s", sigabbrev_np(received));
    http_server_stop(server);
    return true;
}

static int serve(const struct options *options)
{
    /* Blocked before any thread starts, so that only sigwait() takes them. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    struct error err;
    struct listener listener;
    if (!listener_open(&listener, options->listen, &err))
        return err.kind == ERROR_INVALID ? command_misused("serve", &err) : command_fail(&err);

    const struct store_options settings = {options->db, .grace = options->grace,
                                           .lost_after = options->lost_after};
    struct store *store;
    if (!store_open(&store, &settings, &err))
        return command_fail(&err);
    log_info("runledger %s, database %s", RUNLEDGER_VERSION, options->db);
    const bool ok = serve_until_signal(options, &listener, store, &signals, &err);
    store_close(store);
    if (!ok)
        return command_fail(&err);
    log_info("stopped");
    return EXIT_SUCCESS;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Serve the API",
    .options = "db listen grace lost-after max-body keep-env log-level ",
    .examples = "  runledger serve\n"
                "  runledger serve --db /var/lib/runledger/runledger.db --listen 127.0.0.1:9000\n",
    .run = serve,
    .is_service = true,
};
