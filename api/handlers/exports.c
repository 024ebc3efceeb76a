#include "api/export/export.h"
#include "api/handlers/handlers.h"
#include "api/query/parameters.h"
#include "store/model/kinds.h"

static bool produce(void *export, struct buffer *out, bool *finished, struct error *err)
{
    const bool ok = export_step(export, out, err);
    if (!ok)
        export_mark_failure(export, out);
    *finished = export_is_done(export);
    return ok;
}

static void release(void *export)
{
    export_release(export);
}

static bool start(struct call *call, struct export_options options, struct error *err)
{
    enum reply_format format;
    if (!parse_format(call, FORMATS_OF_EVENTS, &format, err) ||
        !parse_flag(call, "history", &options.history, err) ||
        !parse_flag(call, "logs", &options.logs, err))
        return false;
    /* A whole history is for moving or keeping, and has events of our own types anyway. */
    options.progress = options.history && !options.run;
    if (!parse_flag(call, "progress", &options.progress, err))
        return false;
    options.format = format == REPLY_PROTOBUF ? FORMAT_PROTOBUF : FORMAT_JSON;

    struct export *export = ARENA_NEW(&call->arena, struct export, 1);
    *export = (struct export){call, options};
    call->response.content_type =
        format == REPLY_PROTOBUF ? TYPE_APPLICATION_PROTOBUF : "application/x-ndjson";
    call->response.stream = (struct body_stream){produce, release, export};
    return true;
}

bool export_all(struct call *call, struct error *err)
{
    struct export_options options = {0};
    const struct export_request request = {call_parameter(call, "cluster"),
                                           call_parameter(call, "kind"),
                                           call_parameter(call, "since")};
    return export_narrow(&options, &request, call->db, store_now(call->api->store), &call->arena,
                         err) &&
           start(call, options, err);
}

bool export_run(struct call *call, struct error *err)
{
    struct record *run = ARENA_NEW(&call->arena, struct record, 1);
    return find_record(call, call->db, &run_kind, run, err) &&
           start(call, (struct export_options){.run = run}, err);
}
