#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/metrics/request_times.h"
#include "server/commands.h"
#include "server/feeds/feeds.h"
#include "server/http_server.h"
#include "server/listener.h"
#include "store/base/log.h"

static bool find_ray_ui(const char *folder, char resolved[PATH_MAX], struct error *err)
{
    SCOPED(arena) arena = {0};
    return (realpath(folder, resolved) &&
            access(arena_printf(&arena, "%s/index.html", resolved), R_OK) == 0) ||
           error_invalid(err,
                         "--ray-ui: %s has no index.html; give the folder dashboard/client/build "
                         "of a Ray installation",
                         folder);
}

static bool serve_until_signal(const struct options *options, const struct listener *listener,
                               struct feeds *feeds, struct store *store, struct error *err)
{
    char ray_ui[PATH_MAX];
    if (options->ray_ui && !find_ray_ui(options->ray_ui, ray_ui, err))
        return false;
    struct request_times timings = {PTHREAD_MUTEX_INITIALIZER};
    const struct api api = {store,
                            {options->keep_env.items, options->keep_env.count},
                            (size_t)options->max_body,
                            options->ray_ui ? ray_ui : NULL,
                            options->metrics_window,
                            &timings};
    struct http_server *server;
    if (!http_server_start(&server, listener->socket, &api, err))
        return false;
    if (!listener->is_loopback)
        log_warning("anyone who can reach this address can read and write: runledger has no "
                    "access control of its own");
    const bool ok = feeds_start(feeds, store, err);
    if (ok) {
        log_info("listening on %s", listener->url);
        command_await_signal();
    }
    /* What is left in the files is read from its bookmark next time. */
    feeds_stop(feeds, 0);
    http_server_stop(server);
    return ok;
}

static int serve(const struct options *options)
{
    command_hold_signals();
    struct error err;
    struct listener listener;
    SCOPED(feeds) feeds = {0};
    if (!feeds_configure(&feeds, options, &err) || !listener_open(&listener, options->listen, &err))
        return err.kind == ERROR_INVALID ? command_misused("serve", &err) : command_fail(&err);

    const struct store_options settings = {options->db, .grace = options->grace,
                                           .lost_after = options->lost_after};
    struct store *store;
    if (!store_open(&store, &settings, &err))
        return command_fail(&err);
    log_info("runledger %s, database %s", RUNLEDGER_VERSION, options->db);
    const bool ok = serve_until_signal(options, &listener, &feeds, store, &err);
    store_close(store);
    if (!ok)
        return command_fail(&err);
    log_info("stopped");
    return EXIT_SUCCESS;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Serve the API, and record live clusters",
    .options = "db listen follow poll poll-interval poll-token-file ray-ui metrics-window grace "
               "lost-after max-body "
               "keep-env log-level ",
    .examples = "  runledger serve --poll prod=http://ray-head:8265\n"
                "  runledger serve --follow /tmp/ray\n"
                "  runledger serve --db /var/lib/runledger/runledger.db --listen 127.0.0.1:9000\n",
    .run = serve,
    .is_service = true,
};
