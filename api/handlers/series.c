/* GET /api/v1/series. A small reply is made at once; a large one goes on as a stream. */
#include "api/render/series.h"

#include <stdlib.h>

#include "api/handlers/handlers.h"
#include "api/query/parameters.h"
#include "store/base/text.h"
#include "store/model/kinds.h"
#include "store/query/points.h"

enum { DEFAULT_POINTS = 500, MAX_POINTS = 10000, EVERY_POINT = -1, MAX_LISTED = 250 };
enum { BYTES_AT_ONCE = 2 << 20, BYTES_PER_PART = 256 << 10 };

struct series_reply {
    const struct call *call;
    struct query query;   /* of all that is asked for, but for whose it is */
    struct filter owners; /* runs or trials */
    struct point_range range;
    int64_t limit;
    struct series_output output;

    /* Where it has got to. It holds the series of one owner at a time. */
    size_t next_owner, next_series;
    struct page series;
    struct arena arena;
    bool is_inside; /* a series, which has `rest` to go after `written` points */
    struct point_range rest;
    int64_t written;
};

static int by_name_then_time(const void *left, const void *right)
{
    const struct record *a = left, *b = right;
    int order = value_compare(a->values[FIELD_CLUSTER], b->values[FIELD_CLUSTER]);
    order = order ? order : value_compare(a->values[SERIES_NAME], b->values[SERIES_NAME]);
    order = order ? order : value_compare(value_int(a->sort_time), value_int(b->sort_time));
    return order ? order : strcmp(record_id(a), record_id(b));
}

static bool open_next_owner(struct series_reply *reply, struct db *db, struct error *err)
{
    arena_reset(&reply->arena);
    struct query query = {&series_kind, .in_any_order = true};
    for (size_t i = 0; i < reply->query.filter_count; i++)
        query_add(&query, reply->query.filters[i], &reply->arena);
    query_where(&query, reply->owners.field, reply->owners.values[reply->next_owner++],
                &reply->arena);
    reply->next_series = 0;
    if (!select_page(db, &query, &reply->series, &reply->arena, err))
        return false;
    if (reply->series.count)
        qsort(reply->series.records, reply->series.count, sizeof *reply->series.records,
              by_name_then_time);
    return true;
}

static bool write_some_points(struct series_reply *reply, struct db *db, struct buffer *out,
                              struct error *err)
{
    const struct record *series = &reply->series.records[reply->next_series];
    if (!reply->is_inside) {
        series_item_begin(&reply->output, series, out);
        reply->rest = reply->range;
        reply->written = 0;
    }
    SCOPED(arena) arena = {0};
    struct thinned part;
    const bool is_whole = reply->limit == EVERY_POINT;
    if (is_whole ? !select_next_points(db, series, &reply->rest, &part.points, &arena, err)
                 : !select_thinned(db, series, reply->range, reply->limit, &part, &arena, err))
        return false;
    series_write_points(&reply->output, series, part.points, out);
    reply->written += is_whole ? (int64_t)part.points.count : part.count;
    reply->is_inside = is_whole && reply->rest.from_step <= reply->rest.to_step;
    if (!reply->is_inside) {
        series_item_end(&reply->output, reply->written, out);
        reply->next_series++;
    }
    return true;
}

static bool write_part(struct series_reply *reply, struct db *db, size_t size, struct buffer *out,
                       bool *finished, struct error *err)
{
    *finished = false;
    for (const size_t enough = out->size + size; out->size < enough && !*finished;) {
        const bool has_series = reply->next_series < reply->series.count;
        *finished = !has_series && reply->next_owner == reply->owners.count;
        if (*finished)
            series_output_end(&reply->output, out);
        else if (has_series ? !write_some_points(reply, db, out, err)
                            : !open_next_owner(reply, db, err))
            return false;
    }
    return true;
}

static bool produce(void *context, struct buffer *out, bool *finished, struct error *err)
{
    struct series_reply *reply = context;
    SCOPED(snapshot) snapshot = {0};
    return call_snapshot(reply->call, &snapshot, err) &&
           write_part(reply, snapshot.db, BYTES_PER_PART, out, finished, err);
}

static void release(void *context)
{
    arena_release(&((struct series_reply *)context)->arena);
}

static bool parse_range(struct call *call, struct point_range *range, struct error *err)
{
    static const char *const names[] = {"from_step", "to_step"};
    int64_t *const steps[] = {&range->from_step, &range->to_step};
    *range = ALL_POINTS;
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *text = call_parameter(call, names[i]);
        if (text && !text_to_int(text, steps[i]))
            return error_invalid(err, "%s: expected an integer, not '%.100s'", names[i], text);
    }
    range->from_step = MAX(range->from_step, 0);
    range->to_step = MIN(range->to_step, MAX_STEP);
    const int64_t now = store_now(call->api->store);
    struct value since = value_int(range->since), until = value_int(range->until);
    const bool ok = parse_moment("since", call_parameter(call, "since"), now, &since, err) &&
                    parse_moment("until", call_parameter(call, "until"), now, &until, err);
    range->since = since.integer;
    range->until = until.integer;
    return ok;
}

static bool parse_points(struct call *call, bool is_csv, int64_t *limit, struct error *err)
{
    const char *text = call_parameter(call, "points");
    *limit = text || is_csv ? EVERY_POINT : DEFAULT_POINTS;
    return !text || text_equal(text, "all") ||
           (text_to_int(text, limit) && *limit >= 0 && *limit != 1 && *limit <= MAX_POINTS) ||
           error_invalid(err, "points: expected all, 0, or a number from 2 to %d, not '%.100s'",
                         MAX_POINTS, text);
}

static bool parse_selection(struct call *call, struct series_reply *reply, struct error *err)
{
    static const field_id fields[] = {SERIES_NAME, SERIES_ATTEMPT_ID, FIELD_CLUSTER};
    for (size_t i = 0; i < COUNT(fields); i++) {
        struct filter filter = {fields[i]};
        if (!parse_list(call, series_kind.fields[fields[i]].name, MAX_LISTED, &filter, err))
            return false;
        if (filter.count)
            query_add(&reply->query, filter, &call->arena);
    }
    struct filter runs = {SERIES_RUN_ID}, trials = {SERIES_TRIAL_ID};
    if (!parse_list(call, "run_id", MAX_LISTED, &runs, err) ||
        !parse_list(call, "trial_id", MAX_LISTED, &trials, err))
        return false;
    if (runs.count && trials.count)
        return error_invalid(err, "trial_id: name either runs or trials, not both");
    reply->owners = trials.count ? trials : runs;
    reply->output.is_of_trials = trials.count;
    return reply->owners.count ||
           error_invalid(err, "run_id: missing; name a run or several, or trials with trial_id");
}

bool get_series(struct call *call, struct error *err)
{
    struct series_reply *reply = ARENA_NEW(&call->arena, struct series_reply, 1);
    enum reply_format format;
    if (!parse_format(call, 1U << REPLY_JSON | 1U << REPLY_CSV, &format, err) ||
        !parse_selection(call, reply, err) || !parse_range(call, &reply->range, err) ||
        !parse_points(call, format == REPLY_CSV, &reply->limit, err))
        return false;
    reply->call = call;
    reply->output.is_csv = format == REPLY_CSV;
    struct response *response = &call->response;
    response->content_type =
        reply->output.is_csv ? "text/csv; charset=utf-8" : TYPE_APPLICATION_JSON;

    bool finished;
    series_output_begin(&reply->output, &response->body);
    const bool ok = write_part(reply, call->db, BYTES_AT_ONCE, &response->body, &finished, err);
    if (ok && !finished)
        response->stream = (struct body_stream){produce, release, reply};
    else
        release(reply);
    return ok;
}
