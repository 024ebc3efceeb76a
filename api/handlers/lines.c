/* The lines of logs: a page of them, or a stream. */
#include "api/handlers/handlers.h"
#include "api/logs/line_output.h"
#include "api/logs/line_request.h"
#include "api/logs/line_token.h"
#include "store/base/timestamp.h"
#include "store/lines/follow.h"
#include "store/lines/matcher.h"
#include "store/model/kinds.h"

/* Proxies close what stays silent. Text has nothing to send, but waking notices a client gone. */
#define HEARTBEAT_INTERVAL (15 * SECOND)

/* Every append to any log wakes a follower. It rests for this long, or as long as its round took.
 */
#define LEAST_REST (100 * MILLISECOND)

/* A run's last lines may arrive after its end. */
#define LINGER (2 * SECOND)

struct line_stream {
    struct call *call;
    struct line_request request;
    struct line_follower follower; /* has the query, whether it follows or not */
    size_t remaining;
    bool is_done, is_in_last_round;
    int64_t rests_until, next_heartbeat;
    int64_t last_round; /* when it is due, once what it awaits has ended */
};

static void release_stream(void *context)
{
    struct line_stream *stream = context;
    matcher_free(stream->request.query.matcher);
    line_follower_release(&stream->follower);
}

static bool write_page(struct line_stream *stream, struct db *db, struct buffer *out,
                       struct error *err)
{
    const struct line_request *request = &stream->request;
    struct line_follower *follower = &stream->follower;
    struct line_query *query = &follower->query;
    SCOPED(arena) arena = {0};
    struct line_page page;
    query->limit = MIN(query->limit, stream->remaining);
    if (!(request->follows ? lines_follow(db, follower, &page, &arena, err)
                           : lines_select(db, query, &page, &arena, err)))
        return false;
    for (const struct line *line = page.lines; line < page.lines + page.count; line++) {
        stream->remaining -= !line->is_context;
        if (request->is_text) {
            line_write_text(out, line, page.has_many_ranks);
        } else {
            line_write_json(&(struct jw){out}, line, request);
            buffer_put(out, '\n');
        }
    }
    if (!request->follows && page.next) {
        follower->cursor = *page.next;
        query->after = &follower->cursor;
    }
    stream->is_done = !stream->remaining || (!request->follows && !page.next);
    return true;
}

static void wait_for_lines(struct line_stream *stream, int64_t round_start, struct buffer *out)
{
    const int64_t now = time_monotonic();
    stream->rests_until = now + MAX(LEAST_REST, now - round_start);
    if (now >= stream->next_heartbeat) {
        stream->next_heartbeat = now + HEARTBEAT_INTERVAL;
        if (!stream->request.is_text)
            buffer_put(out, '\n');
    }
    stream->call->wait = (struct wait){stream->next_heartbeat};
    change_mask_add_kind(&stream->call->wait.interest, &log_kind);
}

static void note_if_open(void *is_open, const struct record *record, struct arena *scratch)
{
    *(bool *)is_open |= record->phase == PHASE_OPEN;
}

static bool wait_for_end(struct line_stream *stream, struct db *db, struct error *err)
{
    const struct query *awaited = &stream->request.awaited;
    struct wait *wait = &stream->call->wait;
    bool is_open = false;
    if (!awaited->kind)
        return true;
    if (!select_each(db, *awaited, note_if_open, &is_open, err))
        return false;
    change_mask_add_kind(&wait->interest, awaited->kind);
    if (!is_open && !stream->last_round)
        stream->last_round = time_monotonic() + LINGER;
    if (stream->last_round)
        wait->until = MIN(wait->until, stream->last_round);
    return true;
}

static bool produce(void *context, struct buffer *out, bool *finished, struct error *err)
{
    struct line_stream *stream = context;
    const int64_t now = time_monotonic();
    if (now < stream->rests_until) {
        stream->call->wait = (struct wait){stream->rests_until};
        return true;
    }
    if (!stream->follower.is_in_round)
        stream->is_in_last_round = stream->last_round && now >= stream->last_round;
    const size_t size = out->size;
    SCOPED(snapshot) snapshot = {0};
    if (!stream->is_done && (!call_snapshot(stream->call, &snapshot, err) ||
                             !write_page(stream, snapshot.db, out, err)))
        return false;
    const bool is_between_rounds = stream->request.follows && !stream->follower.is_in_round;
    *finished = stream->is_done || (is_between_rounds && stream->is_in_last_round);
    /* A long search gives up its thread, and so ends if its client has gone. */
    if (!*finished && !is_between_rounds && out->size == size)
        stream->call->wait = (struct wait){now};
    if (*finished || !is_between_rounds)
        return true;
    wait_for_lines(stream, now, out);
    return wait_for_end(stream, snapshot.db, err);
}

/* The first page is read at once, so that a failure still has a status of its own. */
static bool start_stream(struct call *call, struct line_stream *stream, struct error *err)
{
    const struct line_request *request = &stream->request;
    stream->call = call;
    stream->follower.query = request->query;
    stream->remaining = request->has_limit ? request->query.limit : SIZE_MAX;
    stream->next_heartbeat = time_monotonic() + HEARTBEAT_INTERVAL;
    if (!write_page(stream, call->db, &call->response.body, err))
        return false;
    call->response.content_type =
        request->is_text ? "text/plain; charset=utf-8" : "application/x-ndjson";
    if (request->follows) {
        call_add_header(call, "Cache-Control", "no-cache");
        call_add_header(call, "X-Accel-Buffering", "no");
    }
    return true;
}

static bool answer_page(struct call *call, const struct line_request *request, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct line_page page;
    if (!lines_select(call->db, &request->query, &page, &arena, err))
        return false;
    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_begin_array(jw_key(&out, "items"));
    for (size_t i = 0; i < page.count; i++)
        line_write_json(&out, &page.lines[i], request);
    jw_end_array(&out);
    jw_string(jw_key(&out, "next"), line_token_write(page.next, &arena));
    jw_end_object(&out);
    return true;
}

bool get_lines(struct call *call, struct error *err)
{
    struct line_stream *stream = ARENA_NEW(&call->arena, struct line_stream, 1);
    const struct line_request *request = &stream->request;
    bool ok = line_request_parse(call, &stream->request, err);
    const bool streams = request->is_text || request->follows;
    ok = ok && (streams ? start_stream(call, stream, err) : answer_page(call, request, err));
    if (ok && streams && !stream->is_done)
        call->response.stream = (struct body_stream){produce, release_stream, stream};
    else
        release_stream(stream);
    return ok;
}
