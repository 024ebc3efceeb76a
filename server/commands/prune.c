#include "api/render/prune.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/client/client.h"
#include "server/commands/command.h"
#include "store/admin/offload.h"
#include "store/base/timestamp.h"

static bool ask_server(const struct options *options, struct buffer *out, struct error *err)
{
    SCOPED(arena) arena = {0};
    const struct pair parameters[] = {
        {"retain", arena_printf(&arena, "%" PRId64 "ms", options->retain / MILLISECOND)},
        {"retain_tasks",
         arena_printf(&arena, "%" PRId64 "ms", options->retain_tasks / MILLISECOND)},
        {"retain_logs", options->retain_logs ? arena_printf(&arena, "%" PRId64 "ms",
                                                            options->retain_logs / MILLISECOND)
                                             : NULL},
        {"dry_run", options->dry_run ? "true" : NULL},
    };
    const struct client_request request = {"/api/v1/prune", SLICE(parameters),
                                           TYPE_APPLICATION_JSON};
    SCOPED(client) client = {0};
    SCOPED(client_reply) reply = {0};
    if (!client_open_server(&client, options, err))
        return false;
    client.timeout_s = DAY / SECOND; /* it says nothing until it is done */
    if (!client_send(&client, &request, &reply, err))
        return false;
    buffer_append(out, reply.body.data, reply.body.size);
    return true;
}

static bool open_to_write(const struct options *options, struct store **store, struct error *err)
{
    return db_check_exists(options->db, err) && command_open_store(options, store, err);
}

static bool prune_database(const struct options *options, struct prune *prune, struct buffer *out,
                           struct error *err)
{
    struct store *store;
    if (!(prune->is_dry_run ? command_read_store : open_to_write)(options, &store, err))
        return false;
    const bool ok = prune->is_dry_run ? prune_count(prune, store, err)
                                      : store_write(store, prune_write, prune, err) &&
                                            offload_all(store, NULL, err);
    store_close(store);
    render_prune((struct jw){out}, prune);
    buffer_put(out, '\n');
    return ok;
}

static int run(const struct options *options)
{
    struct error err;
    struct prune prune = {.is_dry_run = options->dry_run};
    const struct retain retain = {options->retain, options->retain_tasks, options->retain_logs};
    if (!retain_shortest(retain)) {
        error_format(&err, ERROR_INVALID,
                     "say what to keep, as in --retain 90d or --retain-tasks 7d");
        return command_misused("prune", &err);
    }
    if (!prune_plan(&prune, retain, time_now(), &err)) {
        error_prepend(&err, "--retain-");
        return command_misused("prune", &err);
    }
    SCOPED(buffer) out = {0};
    if (!(options->server ? ask_server(options, &out, &err)
                          : prune_database(options, &prune, &out, &err)))
        return command_fail(&err);
    fputs(buffer_text(&out), stdout);
    return EXIT_SUCCESS;
}

const struct command prune_command = {
    .name = "prune",
    .summary = "Remove what ended long ago",
    .options = "db server retain retain-tasks retain-logs dry-run grace lost-after stall-after "
               "write-token-file tls-ca log-store s3-endpoint log-level ",
    .notes = "  It prints the counts as JSON. If it is interrupted, the next one finishes the\n"
             "  work. With --dry-run it also works beside a server. The tag `clusters` in\n"
             "  /api/v1/openapi.json says what goes and what stays.\n",
    .examples = "  runledger prune --retain 90d --retain-tasks 7d --dry-run\n"
                "  runledger prune --server http://localhost:8270 --retain-tasks 7d\n",
    .run = run,
};
