/* A log's text: posting it, and reading it as it was written. */
#include "api/handlers/handlers.h"
#include "api/logs/posted.h"
#include "api/logs/range.h"
#include "store/chunks/log_reader.h"
#include "store/model/kinds.h"

bool parse_lines(struct call *call, struct error *err)
{
    call->parsed = ARENA_NEW(&call->arena, struct report, 1);
    return posted_lines_parse(call, call->parsed, err);
}

bool append_lines(struct call *call, struct txn *txn, struct error *err)
{
    struct report *log = call->parsed;
    struct db *db;
    struct record run;
    if (!txn_reader(txn, &db, err) || !find_record(call, db, &run_kind, &run, err) ||
        !posted_lines_identify(call, db, &run, log, err) ||
        !txn_report_batch(txn, &call->batch, err))
        return false;
    note_written(call,
                 (struct written){&log_kind, record_cluster(&run), log->values[FIELD_ID].text});
    return true;
}

struct text_stream {
    const struct call *call;
    struct log_reader reader;
};

static bool produce_text(void *context, struct buffer *out, bool *finished, struct error *err)
{
    struct text_stream *stream = context;
    SCOPED(snapshot) snapshot = {0};
    bool ok = call_snapshot(stream->call, &snapshot, err);
    for (const size_t enough = out->size + KIB(256);
         ok && stream->reader.remaining && out->size < enough;)
        ok = log_reader_step(snapshot.db, &stream->reader, out, err);
    *finished = !stream->reader.remaining;
    return ok;
}

static void release_nothing(void *context)
{
}

bool get_log_text(struct call *call, struct error *err)
{
    struct record log;
    if (!find_record(call, call->db, &log_kind, &log, err))
        return false;
    const int64_t size = log.values[LOG_TEXT_BYTES].integer;
    struct byte_range range;
    if (!range_answer(call, size, &range, err))
        return false;
    struct text_stream *stream = ARENA_NEW(&call->arena, struct text_stream, 1);
    stream->call = call;
    call->response.content_type = "text/plain; charset=utf-8";
    call->response.stream = (struct body_stream){produce_text, release_nothing, stream};
    /* The first chunk is read at once, so that a failure still has a status of its own. */
    return log_reader_start(call->db, &stream->reader, &log, range.offset, range.size, err) &&
           (!stream->reader.remaining ||
            log_reader_step(call->db, &stream->reader, &call->response.body, err));
}
