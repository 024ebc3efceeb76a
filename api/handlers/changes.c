/* Changes as they happen: a stream of them, and waiting for one record to end. */
#include "store/query/change_log.h"

#include <inttypes.h>

#include "api/handlers/handlers.h"
#include "api/query/parameters.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/query/removals.h"

/* Only a write shows that a client has gone, and proxies close what stays silent. */
#define HEARTBEAT_INTERVAL (15 * SECOND)

/* A census is taken every second, or more seldom if that would take over 1% of the time. */
enum { PAUSE_PER_CENSUS = 100 };

#define DEFAULT_TIMEOUT MINUTE
#define MAX_TIMEOUT DAY

struct change_listener {
    struct call *call;
    struct change_query query;
    int64_t next_heartbeat;
    struct census census;
    int64_t next_census; /* INT64_MAX unless it asked for removals */
};

static void write_change(struct buffer *body, const struct change *change)
{
    buffer_printf(body, "id: %" PRId64 "\ndata: ", change->serial);
    struct jw out = {body};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "kind"), change->kind->name);
    jw_string(jw_key(&out, "cluster"), change->cluster);
    jw_string(jw_key(&out, "id"), change->id);
    jw_string(jw_key(&out, "status"), change->status);
    jw_string(jw_key(&out, "previous_status"), change->previous_status);
    jw_bool(jw_key(&out, "inferred"), change->is_inferred);
    jw_time(jw_key(&out, "time"), change->time);
    if (value_is_set(change->stalled))
        jw_bool(jw_key(&out, "stalled"), change->stalled.integer);
    jw_end_object(&out);
    buffer_puts(body, "\n\n");
}

/* An id with no data moves a client's place past the changes that it did not ask for. */
static void write_heartbeat(struct change_listener *listener, struct buffer *body)
{
    buffer_printf(body, ": listening\nid: %" PRId64 "\n\n", listener->query.after);
    listener->next_heartbeat = time_monotonic() + HEARTBEAT_INTERVAL;
}

static void write_expiry(struct buffer *body, const struct error *why)
{
    buffer_puts(body, "event: expired\ndata: ");
    struct jw out = {body};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "detail"), why->message);
    jw_end_object(&out);
    buffer_puts(body, "\n\n");
}

static bool write_removals(struct change_listener *listener, struct db *db, struct buffer *body,
                           struct error *err)
{
    const int64_t start = time_monotonic();
    kind_set shrunk;
    if (start < listener->next_census)
        return true;
    if (!census_take(db, &listener->query, &listener->census, &shrunk, err))
        return false;
    for (size_t i = 0; i < kind_count; i++)
        if (shrunk & kind_bit(all_kinds[i]))
            buffer_printf(body, "event: removed\ndata: {\"kind\":\"%s\"}\n\n", all_kinds[i]->name);
    const int64_t spent = time_monotonic() - start;
    listener->next_census = start + MIN(MAX(SECOND, PAUSE_PER_CENSUS * spent), HEARTBEAT_INTERVAL);
    return true;
}

static bool produce(void *context, struct buffer *body, bool *finished, struct error *err)
{
    struct change_listener *listener = context;
    struct call *call = listener->call;
    SCOPED(arena) arena = {0};
    SCOPED(snapshot) snapshot = {0};
    struct change_page page;
    if (!call_snapshot(call, &snapshot, err) ||
        !changes_select(snapshot.db, &listener->query, &page, &arena, err)) {
        *finished = err->kind == ERROR_EXPIRED;
        if (*finished)
            write_expiry(body, err);
        return *finished;
    }
    for (size_t i = 0; i < page.count; i++)
        write_change(body, &page.changes[i]);
    listener->query.after = page.read_to;
    if (!write_removals(listener, snapshot.db, body, err))
        return false;
    if (time_monotonic() >= listener->next_heartbeat)
        write_heartbeat(listener, body);
    if (page.is_latest)
        call->wait = (struct wait){MIN(listener->next_heartbeat, listener->next_census),
                                   {listener->query.kinds}};
    return true;
}

static bool parse_kinds(struct call *call, kind_set *kinds, struct error *err)
{
    const char *given = call_parameter(call, "kind");
    SCOPED(buffer) names = {0};
    struct change_mask all = {0}, chosen = {0};
    for (size_t i = 0; i < kind_count; i++) {
        if (changes_cover(all_kinds[i])) {
            change_mask_add_kind(&all, all_kinds[i]);
            buffer_put_listed(&names, all_kinds[i]->name);
        }
    }
    struct value *items;
    const size_t count = given ? split_list(given, &items, &call->arena) : 0;
    for (size_t i = 0; i < count; i++) {
        const struct kind *kind = kind_named(items[i].text);
        if (!kind || !changes_cover(kind))
            return error_invalid(err, "kind: expected one of %s, not '%.100s'", buffer_text(&names),
                                 items[i].text);
        change_mask_add_kind(&chosen, kind);
    }
    *kinds = given ? chosen.kinds : all.kinds;
    return true;
}

/* A browser that reconnects sends the header, and the URL that it first had. */
static bool parse_place(struct call *call, int64_t *after, struct error *err)
{
    const char *header = request_header(&call->request, "Last-Event-ID");
    const bool has_header = header && *header;
    const char *given = has_header ? header : call_parameter(call, "after");
    if (!given)
        return changes_latest(call->db, after, err);
    return (text_to_int(given, after) && *after >= 0) ||
           error_invalid(err, "%s: expected the id of a change, not '%.100s'",
                         has_header ? "Last-Event-ID" : "after", given);
}

bool stream_changes(struct call *call, struct error *err)
{
    enum { MAX_CLUSTERS = 250 };
    struct change_listener *listener = ARENA_NEW(&call->arena, struct change_listener, 1);
    struct change_query *query = &listener->query;
    const char *clusters = call_parameter(call, "cluster");
    listener->call = call;
    if (clusters) {
        struct value *names;
        const size_t count = split_list(clusters, &names, &call->arena);
        if (count > MAX_CLUSTERS)
            return error_invalid(err, "cluster: at most %d of them", MAX_CLUSTERS);
        query->clusters = (struct filter){FIELD_CLUSTER, .values = names, .count = count};
    }
    bool hears_removals = false;
    if (!parse_kinds(call, &query->kinds, err) ||
        !parse_flag(call, "removals", &hears_removals, err) ||
        !parse_place(call, &query->after, err) || !changes_check_cursor(call->db, query, err))
        return false;
    listener->next_census = hears_removals ? 0 : INT64_MAX;
    if (!write_removals(listener, call->db, &call->response.body, err))
        return false;

    call->response.content_type = "text/event-stream";
    call_add_header(call, "Cache-Control", "no-cache");
    call_add_header(call, "X-Accel-Buffering", "no"); /* nginx would hold the events back */
    write_heartbeat(listener, &call->response.body);
    call->response.stream = (struct body_stream){produce, NULL, listener};
    return true;
}

struct pending_wait {
    int64_t until;
    const char *cluster; /* in which the record was first found */
};

static bool parse_timeout(struct call *call, int64_t *timeout, struct error *err)
{
    const char *given = call_parameter(call, "timeout");
    *timeout = DEFAULT_TIMEOUT;
    return !given ||
           ((duration_parse(given, timeout) ||
             duration_parse(arena_printf(&call->arena, "%ss", given), timeout)) &&
            *timeout <= MAX_TIMEOUT) ||
           error_invalid(
               err, "timeout: expected a duration of at most 1d, such as 30s or 2h, not '%.100s'",
               given);
}

/* This runs again each time the record may have changed, so it leaves nothing in the call's arena.
 */
bool await_end(struct call *call, struct error *err)
{
    const struct kind *kind = call->route->kind;
    struct pending_wait *pending = call->parsed;
    struct record record;
    if (!pending) {
        pending = call->parsed = ARENA_NEW(&call->arena, struct pending_wait, 1);
        if (!parse_timeout(call, &pending->until, err) ||
            !find_record(call, call->db, kind, &record, err))
            return false;
        *pending =
            (struct pending_wait){pending->until + time_monotonic(), record_cluster(&record)};
    }

    SCOPED(arena) arena = {0};
    if (!select_one(call->db, kind, pending->cluster, call->id, &record, &arena, err))
        return false;
    if (record.phase != PHASE_OPEN)
        return answer_in_full(call, call->db, &record, err);
    if (time_monotonic() >= pending->until)
        return error_set(err, ERROR_TIMEOUT, "%s '%s' is still %s", kind->singular,
                         record_id(&record),
                         value_or(record.values[FIELD_STATUS], value_text("open")).text);
    call->wait.until = pending->until;
    change_mask_add_record(&call->wait.interest, &record);
    return true;
}
