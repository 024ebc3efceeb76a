#include "api/logs/posted.h"

#include <inttypes.h>

#include "store/base/text.h"
#include "store/chunks/log_piece.h"
#include "store/model/kinds.h"

/* An empty parameter counts as absent, as a shell leaves it for a variable that is not set. */
static const char *given(const struct call *call, const char *name)
{
    const char *text = call_parameter(call, name);
    return text && *text ? text : NULL;
}

static bool parse_number(const struct call *call, const char *name, int64_t most,
                         struct value *number, struct error *err)
{
    const char *text = given(call, name);
    *number = text ? value_int(0) : value_null();
    return !text ||
           (text_to_int(text, &number->integer) && number->integer >= 0 &&
            number->integer <= most) ||
           error_invalid(err, "%s: expected a whole number from 0 to %" PRId64 ", not '%.100s'",
                         name, most, text);
}

bool posted_lines_parse(struct call *call, struct report *log, struct error *err)
{
    struct arena *arena = &call->arena;
    const char *stream = given(call, "stream");
    struct value offset;
    *log = report_new(&log_kind, NULL, NULL, store_now(call->api->store), arena);
    if (stream && !text_equal(stream, "stdout") && !text_equal(stream, "stderr"))
        return error_invalid(err, "stream: expected stdout or stderr, not '%.100s'", stream);
    if (!parse_number(call, "world_rank", INT32_MAX, &log->values[LOG_WORLD_RANK], err) ||
        !parse_number(call, "offset", INT64_MAX / 2, &offset, err))
        return false;
    log->values[LOG_SOURCE] = value_text("posted");
    log->values[LOG_STREAM] = value_text(stream);
    log->values[LOG_ATTEMPT_ID] = value_text(given(call, "attempt_id"));

    const struct log_text text =
        log_text_of(call->request.body, call->request.body_size, log->time, arena);
    batch_add_log_text(&call->batch, *log, value_or(offset, value_int(LOG_AT_END)).integer, &text);
    for (size_t i = 0; i < call->batch.piece_count; i++) {
        call->batch.pieces[i].log = *log;
        call->batch.pieces[i].is_posted = true;
    }
    return report_check_sizes(log, err);
}

/* As in "ATTEMPT/rank-3.err". */
static const char *file_name(const struct value *log, struct arena *arena)
{
    const struct value attempt = log[LOG_ATTEMPT_ID], rank = log[LOG_WORLD_RANK],
                       stream = log[LOG_STREAM];
    return arena_printf(
        arena, "%s%s%s.%s", attempt.size ? attempt.text : "", attempt.size ? "/" : "",
        value_is_set(rank) ? arena_printf(arena, "rank-%" PRId64, rank.integer) : "run",
        stream.size ? stream.text + strlen("std") : "log");
}

bool posted_lines_identify(struct call *call, struct db *db, const struct record *run,
                           struct report *log, struct error *err)
{
    struct arena *arena = &call->arena;
    struct value *values = log->values;
    const char *cluster = record_cluster(run), *attempt_id = values[LOG_ATTEMPT_ID].text;
    const struct record *attempt = NULL;
    if (attempt_id && !select_exactly(db, &attempt_kind, cluster, attempt_id, &attempt, arena, err))
        return false;
    if (attempt && !value_equal(attempt->values[ATTEMPT_RUN_ID], run->values[FIELD_ID]))
        return error_set(err, ERROR_CONFLICT, "attempt_id: attempt '%s' belongs to another run",
                         attempt_id);

    values[FIELD_CLUSTER] = run->values[FIELD_CLUSTER];
    values[LOG_RUN_ID] = run->values[FIELD_ID];
    values[LOG_FILE] = value_text(file_name(values, arena));
    values[FIELD_ID] = value_text(log_id(cluster, record_id(run), values[LOG_FILE].text, arena));
    return true;
}
