#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/events/unparsed.h"
#include "api/metrics/request_times.h"
#include "server/background/compaction.h"
#include "server/background/diagnosis.h"
#include "server/background/offloading.h"
#include "server/background/retention.h"
#include "server/background/tokens.h"
#include "server/background/webhooks.h"
#include "server/commands/command.h"
#include "server/config/credentials.h"
#include "server/config/prices.h"
#include "server/config/rules.h"
#include "server/feeds/feeds.h"
#include "server/http/listener.h"
#include "server/http/server.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"
#include "store/db/db.h"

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

/* What the options come to, checked before the database is touched. */
struct service {
    struct api api;
    struct write_budget budget;
    struct http_options http;
    struct listener listener;
    struct retention retention;
    struct periodic compaction, diagnosis, offloading, token_upkeep;
    struct dispatcher dispatcher;
    struct keyring keyring;
    struct rulebook *rules;
    struct arena arena;
};

static void service_release(struct service *service)
{
    keyring_release(&service->keyring);
    rulebook_free(service->rules);
    arena_release(&service->arena);
}

static bool set_base_path(struct service *service, const char *given, struct error *err)
{
    SCOPED(buffer) path = {0};
    for (char *rest = arena_string(&service->arena, given); rest;) {
        const char *segment = strsep(&rest, "/");
        if (!*segment)
            continue;
        buffer_put(&path, '/');
        url_encode(&path, segment);
        if (strchr(buffer_text(&path), '%') || !segment[strspn(segment, ".")])
            return error_invalid(err,
                                 "--base-path: expected a path of letters, digits and -._~, such "
                                 "as /tools/runledger, not '%s'",
                                 given);
    }
    service->api.base_path = path.size ? arena_copy(&service->arena, path.data, path.size) : NULL;
    return true;
}

static void set_access(struct service *service, const struct options *options)
{
    struct access *access = &service->api.access;
    *access = (struct access){options->read_token,
                              options->write_token,
                              {options->cors_origin.items, options->cors_origin.count},
                              .keyring = &service->keyring};
    for (size_t i = 0; i < options->allow_host.count; i++)
        ARENA_PUSH(&service->arena, access->hosts.items, access->hosts.count) =
            options->allow_host.items[i];
    char *own_name = arena_alloc(&service->arena, HOST_NAME_MAX + 1);
    if (gethostname(own_name, HOST_NAME_MAX) == 0)
        ARENA_PUSH(&service->arena, access->hosts.items, access->hosts.count) = own_name;
}

static bool set_tls(struct service *service, const struct options *options, struct error *err)
{
    if (!options->tls_cert || !options->tls_key)
        return options->tls_cert == options->tls_key ||
               error_invalid(err, "give both --tls-cert and --tls-key");
    if (!credentials_read(options->tls_cert, &service->http.certificate, &service->arena, err))
        return error_wrap(err, "--tls-cert %s: ", options->tls_cert);
    return credentials_read(options->tls_key, &service->http.key, &service->arena, err) ||
           error_wrap(err, "--tls-key %s: ", options->tls_key);
}

static bool set_limits(struct service *service, const struct options *options, struct error *err)
{
    service->api.max_body = (size_t)options->max_body;
    service->api.budget = &service->budget;
    service->budget.limit = (size_t)options->max_queue;
    service->http.max_connections = (size_t)options->max_connections;
    service->http.client_timeout = options->client_timeout;
    service->http.drain_time = 5 * SECOND;
    return (options->client_timeout >= SECOND && options->client_timeout <= DAY) ||
           error_invalid(err, "--client-timeout: expected from 1s to 1d");
}

/* A database that exists may have tokens. It is read, and left as it is. */
static void look_for_tokens(struct service *service, const struct options *options)
{
    struct db *db = NULL;
    struct error ignored;
    int64_t version = 0;
    if (!access_has_tokens(&service->api.access) &&
        db_open_before_writer(&db, options->db, &ignored) && db_begin(db, &ignored))
        tokens_version(db, &version, &ignored);
    db_close(db);
    service->keyring.has_stored_tokens = version;
}

static bool check_exposure(struct service *service, const struct options *options,
                           struct error *err)
{
    if (!service->listener.is_loopback || service->api.access.origins.count)
        look_for_tokens(service, options);
    if (!access_validate(&service->api.access, err))
        return false;
    if (service->listener.is_loopback || access_has_tokens(&service->api.access))
        return true;
    if (!options->no_auth)
        return error_invalid(err,
                             "anyone who can reach %s could read and write: set "
                             "RUNLEDGER_WRITE_TOKEN, or accept that with --no-auth",
                             options->listen);
    log_warning("there is no token: anyone who can reach this address can read and write");
    return true;
}

static bool service_open(struct service *service, const struct options *options, struct error *err)
{
    service->api =
        (struct api){.kept_env = {options->keep_env.items, options->keep_env.count},
                     .metrics_window = options->metrics_window,
                     .webhook_hosts = {options->webhook_allow.items, options->webhook_allow.count},
                     .speaks_tls = options->tls_cert};
    set_access(service, options);
    return (!options->base_path || set_base_path(service, options->base_path, err)) &&
           set_limits(service, options, err) &&
           prices_parse(options, &service->api.prices, &service->arena, err) &&
           set_tls(service, options, err) && rules_load(&service->rules, options, err) &&
           retention_configure(&service->retention, options, err) &&
           listener_open(&service->listener, options->listen, err) &&
           check_exposure(service, options, err);
}

static bool serve_until_signal(const struct options *options, struct service *service,
                               struct feeds *feeds, struct store *store, struct error *err)
{
    char ray_ui[PATH_MAX];
    if (options->ray_ui && !find_ray_ui(options->ray_ui, ray_ui, err))
        return false;
    struct request_times timings = {PTHREAD_MUTEX_INITIALIZER};
    struct api api = service->api;
    api.store = store;
    api.ray_ui = options->ray_ui ? ray_ui : NULL;
    api.timings = &timings;
    api.feed_ids = feeds->ids;
    api.feed_count = feeds->count;
    api.diagnoser = &service->diagnosis.wake;
    struct diagnoser diagnoser = {store, service->rules};
    struct http_server *server;
    if (!keyring_refresh(&service->keyring, store, err) ||
        !diagnosis_start(&service->diagnosis, &diagnoser, err))
        return false;
    if (!http_server_start(&server, service->listener.socket, &api, &service->http, err)) {
        periodic_stop(&service->diagnosis);
        return false;
    }
    const bool ok = feeds_start(feeds, store, err) &&
                    retention_start(&service->retention, store, err) &&
                    compaction_start(&service->compaction, store, err) &&
                    offloading_start(&service->offloading, store, err) &&
                    token_upkeep_start(&service->token_upkeep, &service->keyring, store, err) &&
                    dispatcher_start(&service->dispatcher, &api, err);
    if (ok) {
        log_info("listening on %s://%s%s", service->http.key ? "https" : "http",
                 service->listener.address, api.base_path ? api.base_path : "");
        command_await_signal();
    }
    /* What is left in the files is read from its bookmark next time. */
    feeds_stop(feeds, 0);
    periodic_stop(&service->retention.thread);
    periodic_stop(&service->compaction);
    periodic_stop(&service->offloading);
    dispatcher_stop(&service->dispatcher);
    http_server_stop(server);
    periodic_stop(&service->token_upkeep);
    keyring_store_uses(&service->keyring, store, &(struct error){0});
    periodic_stop(&service->diagnosis);
    return ok;
}

static int serve(const struct options *options)
{
    command_hold_signals();
    struct error err;
    SCOPED(service) service = {.keyring = KEYRING_EMPTY};
    SCOPED(feeds) feeds = {0};
    if (!feeds_configure(&feeds, options, &err) || !service_open(&service, options, &err))
        return err.kind == ERROR_INVALID ? command_misused("serve", &err) : command_fail(&err);

    const struct store_options settings = {options->db,
                                           .grace = options->grace,
                                           .max_log = options->max_log,
                                           .lost_after = options->lost_after,
                                           .stall_after = options->stall_after,
                                           .query_timeout = options->query_timeout,
                                           .scrubber = upgrade_scrubber(&service.api.kept_env)};
    struct store *store;
    if (!store_open(&store, &settings, &err))
        return command_fail(&err);
    log_info("runledger %s, database %s", RUNLEDGER_VERSION, db_name(options->db, &service.arena));
    const bool ok = serve_until_signal(options, &service, &feeds, store, &err);
    store_close(store);
    if (!ok)
        return command_fail(&err);
    log_info("stopped");
    return EXIT_SUCCESS;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Serve the API, and record live clusters",
    .options =
        "db listen follow poll poll-interval poll-token-file logs rules ray-ui metrics-window "
        "grace "
        "lost-after stall-after max-body max-queue max-connections client-timeout query-timeout "
        "retain retain-tasks retain-logs max-log log-store s3-endpoint price webhook-allow "
        "base-path read-token-file write-token-file no-auth allow-host cors-origin tls-cert "
        "tls-key "
        "keep-env log-level ",
    .notes = "  It logs `listening on URL` when it is ready. On SIGTERM or SIGINT it ends waits\n"
             "  and streams, gives other requests five seconds, finishes its writes, and exits\n"
             "  with 0.\n"
             "\n"
             "  The database is created if it is missing, and upgraded if it is older. Only one\n"
             "  process may write a SQLite file. A file that another program or a newer\n"
             "  runledger made is refused, and left untouched.\n"
             "\n"
             "  The write token is an admin's, and the read token only reads. Both are of every\n"
             "  team. Each is one word of ASCII, and is read at start. No option takes a token\n"
             "  itself, since other users of the machine can see a command line.\n"
             "\n"
             "  A polled URL takes Ray's token from the first of these that is\n"
             "  set: --poll-token-file with its NAME= or URL=, the same with neither,\n"
             "  $RUNLEDGER_POLL_TOKEN, $RAY_AUTH_TOKEN, the first line of the file\n"
             "  $RAY_AUTH_TOKEN_PATH, which may come later, and that of ~/.ray/auth_token, which\n"
             "  only a dashboard in token mode gets. A dashboard that wants no token gets none,\n"
             "  unless a proxy before it refuses the poll. The file is read again after a\n"
             "  refusal, so a rotated token needs no restart.\n"
             "\n"
             "  With a certificate the port serves only HTTPS, with TLS 1.2 or newer. The key\n"
             "  has no passphrase, and both files are read at start.\n"
             "\n"
             "  With --base-path every route moves under the prefix, and /healthz and /readyz\n"
             "  also stay at the root. A proxy that strips its prefix needs no option, but the\n"
             "  Location of a new record then lacks the prefix.\n"
             "\n"
             "  The keys for S3 come only from the environment, at start: $AWS_ACCESS_KEY_ID,\n"
             "  $AWS_SECRET_ACCESS_KEY and $AWS_SESSION_TOKEN, with $AWS_REGION and\n"
             "  $AWS_CA_BUNDLE. There are no profiles, instance roles or web identities. The key\n"
             "  must be allowed to get, put and delete objects under the prefix, and to list the\n"
             "  bucket. URLs are path-style. Give the same --log-store to each command that\n"
             "  takes it and opens the database itself.\n"
             "\n"
             "  With --retain it prunes at its start, and then every tenth of the shortest\n"
             "  setting, or every 10 minutes if that is less.\n"
             "\n"
             "  No file outside the folder of --ray-ui is served, whether a path or a link leads\n"
             "  to it.\n",
    .examples = "  runledger serve --poll prod=http://ray-head:8265\n"
                "  runledger serve --follow /tmp/ray\n"
                "  runledger serve --db /var/lib/runledger/runledger.db --listen 127.0.0.1:9000\n",
    .run = serve,
    .is_service = true,
};
