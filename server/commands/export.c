#include "api/export/export.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/client/client.h"
#include "server/commands/command.h"
#include "store/base/text.h"

static bool cannot_write(struct error *err)
{
    return error_set(err, ERROR_SYSTEM, "cannot write the export: %s", strerror(errno));
}

static bool export_from_server(const struct options *options, struct error *err)
{
    const struct pair parameters[] = {
        {"format", options->format},
        {"history", options->history ? "true" : NULL},
        {"cluster", options->cluster},
        {"kind", options->kind},
        {"since", options->since},
        {"logs", options->with_logs ? "true" : NULL},
        {"progress", options->with_progress ? "true" : NULL},
    };
    const struct client_request request = {"/api/v1/export", SLICE(parameters), .copy_to = stdout};
    SCOPED(client) client = {0};
    SCOPED(client_reply) reply = {0};
    return client_open_server(&client, options, err) && client_send(&client, &request, &reply, err);
}

static bool narrow(struct export *export, const struct options *options, struct arena *arena,
                   struct error *err)
{
    const struct export_request request = {options->cluster, options->kind, options->since};
    SCOPED(snapshot) snapshot = {0};
    return call_snapshot(export->call, &snapshot, err) &&
           export_narrow(&export->options, &request, snapshot.db, store_now(snapshot.store), arena,
                         err);
}

static bool write_all(struct export *export, struct error *err)
{
    SCOPED(buffer) part = {0};
    for (bool ok = true; !export_is_done(export); part.size = 0) {
        ok = export_step(export, &part, err);
        if (!ok)
            export_mark_failure(export, &part);
        if (part.size && fwrite(part.data, 1, part.size, stdout) != part.size)
            return cannot_write(err);
        if (!ok)
            return false;
    }
    return true;
}

static bool export_from_database(const struct options *options, enum event_format format,
                                 struct error *err)
{
    SCOPED(arena) arena = {0};
    struct api api = {0};
    SCOPED(export) export = {
        &(struct call){&api},
        {format, options->history, options->with_logs, options->history || options->with_progress}};
    if (!command_read_store(options, &api.store, err)) {
        err->kind = ERROR_SYSTEM; /* not a fault of the command line */
        return false;
    }
    const bool ok = narrow(&export, options, &arena, err) && write_all(&export, err);
    store_close(api.store);
    return ok;
}

static bool read_format(const char *name, enum event_format *format, struct error *err)
{
    *format = text_equal(name, "protobuf") ? FORMAT_PROTOBUF : FORMAT_JSON;
    if (*format == FORMAT_PROTOBUF && isatty(STDOUT_FILENO))
        return error_invalid(err,
                             "protobuf is not for a terminal: redirect it, as in `> history.pb`");
    return *format == FORMAT_PROTOBUF || text_equal(name, "json") ||
           error_invalid(err, "--format: expected json or protobuf, not '%s'", name);
}

static int run(const struct options *options)
{
    struct error err;
    enum event_format format;
    if (read_format(options->format, &format, &err) &&
        (options->server ? export_from_server(options, &err)
                         : export_from_database(options, format, &err)) &&
        (fflush(stdout) == 0 || cannot_write(&err)))
        return EXIT_SUCCESS;
    return err.kind == ERROR_INVALID ? command_misused("export", &err) : command_fail(&err);
}

const struct command export_command = {
    .name = "export",
    .summary = "Write the history to stdout, as Ray's export events",
    .options = "db server format history with-logs with-progress cluster kind since "
               "read-token-file write-token-file "
               "tls-ca log-store s3-endpoint log-level ",
    .notes = "  It only reads, so --db works while a server has the database open.\n"
             "  Here --cluster takes ids or names. The tag `export` in /api/v1/openapi.json says\n"
             "  what an export holds.\n",
    .examples =
        "  runledger export --history | gzip > history.jsonl.gz\n"
        "  runledger export --format protobuf --cluster prod --kind runs,attempts > runs.pb\n",
    .run = run,
};
