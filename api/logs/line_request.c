#include "api/logs/line_request.h"

#include <inttypes.h>

#include "api/json/field_json.h"
#include "api/logs/line_token.h"
#include "api/query/parameters.h"
#include "store/base/encoding.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/lines/matcher.h"
#include "store/model/kinds.h"

enum {
    USUAL_LINES = 1000,
    MAX_LINES = 10000,
    MAX_CONTEXT = 100,
    MAX_IDS = 250,
    MAX_PATTERN = 1000
};

#define PATIENCE (2 * SECOND)

/* An empty parameter counts as absent, as a form leaves it. */
static const char *given(const struct call *call, const char *name)
{
    const char *text = call_parameter(call, name);
    return text && *text ? text : NULL;
}

/* If absent, `number` is left as it is. */
static bool parse_number(const struct call *call, const char *name, int64_t least, int64_t most,
                         int64_t *number, struct error *err)
{
    const char *text = given(call, name);
    return !text || (text_to_int(text, number) && *number >= least && *number <= most) ||
           error_invalid(
               err, "%s: expected a whole number from %" PRId64 " to %" PRId64 ", not '%.100s'",
               name, least, most, text);
}

/* Of every parameter with that name. */
static size_t listed(struct call *call, const char *name, struct value **all)
{
    size_t count = 0;
    *all = NULL;
    for (size_t i = 0; i < call->request.parameter_count; i++) {
        struct value *items;
        const struct pair *parameter = &call->parameters[i];
        const size_t more = text_equal(parameter->name, name)
                                ? split_list(parameter->value, &items, &call->arena)
                                : 0;
        for (size_t j = 0; j < more; j++)
            ARENA_PUSH(&call->arena, *all, count) = items[j];
    }
    return count;
}

static bool parse_ids(struct call *call, const char *name, field_id field, struct query *query,
                      struct error *err)
{
    struct value *ids;
    const size_t count = listed(call, name, &ids);
    if (count > MAX_IDS)
        return error_invalid(err, "%s: at most %d of them", name, MAX_IDS);
    for (size_t i = 0; i < count; i++) {
        if (!ids[i].size || !hex_is_valid(ids[i].text, ids[i].size))
            return error_invalid(err, "%s: expected an id in hex, not '%.100s'", name, ids[i].text);
        ids[i] = value_in_case(ids[i].text, false, &call->arena);
    }
    if (count)
        query_add(query, (struct filter){field, .values = ids, .count = count}, &call->arena);
    return true;
}

static bool parse_selection(struct call *call, struct line_query *query, struct error *err)
{
    struct query *logs = &query->logs;
    if (!parse_conditions(call, logs, err) || !parse_ids(call, "log_id", FIELD_ID, logs, err) ||
        !parse_ids(call, "task_id", TASK_TASK_ID, &query->tasks, err))
        return false;
    query->tasks.kind = query->tasks.filter_count ? &task_kind : NULL;
    query->since = logs->since;
    query->until = logs->until;
    logs->since = logs->until = value_null();
    logs->search = NULL;
    query->within = given(call, "within");
    return true;
}

static bool parse_level(struct call *call, const char *name, const char *text, enum level *level,
                        struct error *err)
{
    *level = level_named(value_in_case(text, true, &call->arena).text, strlen(text));
    return *level || !*text ||
           error_invalid(err, "%s: expected DEBUG, INFO, WARNING, ERROR or CRITICAL, not '%.100s'",
                         name, text);
}

static bool parse_levels(struct call *call, unsigned *levels, struct error *err)
{
    const char *least = given(call, "level.gte");
    struct value *names;
    const size_t count = listed(call, "level", &names);
    enum level level;
    if (least && count)
        return error_invalid(err, "level.gte: not together with level");
    if (least && !parse_level(call, "level.gte", least, &level, err))
        return false;
    *levels = least ? (1U << LEVEL_COUNT) - (1U << level) : 0;
    for (size_t i = 0; i < count; i++) {
        if (!parse_level(call, "level", names[i].text, &level, err))
            return false;
        *levels |= 1U << level;
    }
    return true;
}

static bool parse_search(const struct call *call, struct matcher **matcher, struct error *err)
{
    const char *text = given(call, "q"), *regex = given(call, "regex");
    if (text && regex)
        return error_invalid(err, "regex: not together with q");
    if (regex && strlen(regex) > MAX_PATTERN)
        return error_invalid(err, "regex: longer than the limit of %d bytes", MAX_PATTERN);
    return (!text && !regex) || matcher_new(matcher, regex ? regex : text, regex, err) ||
           error_wrap(err, "%s: ", regex ? "regex" : "q");
}

static bool parse_extent(struct call *call, struct line_request *request, struct error *err)
{
    struct line_query *query = &request->query;
    int64_t tail = -1, limit = 0, from_line = 1, context = 0;
    if (!parse_number(call, "tail", 0, INT32_MAX, &tail, err) ||
        !parse_number(call, "limit", 1, MAX_LINES, &limit, err) ||
        !parse_number(call, "from_line", 1, INT64_MAX, &from_line, err) ||
        !parse_number(call, "context", 0, MAX_CONTEXT, &context, err))
        return false;
    const bool streams = request->is_text || request->follows;
    request->has_limit = limit;
    query->limit = (size_t)(limit     ? limit
                            : streams ? MAX_LINES
                                      : MIN(MAX(tail, USUAL_LINES), MAX_LINES));
    query->tail = (size_t)MAX(tail, 0);
    query->from_line = from_line - 1;
    query->context = (size_t)context;

    const char *token = given(call, "after");
    struct line_cursor *after = ARENA_NEW(&call->arena, struct line_cursor, 1);
    after->from.time = INT64_MAX;
    query->after = token || !tail ? after : NULL;
    return !token || line_token_read(token, after, err);
}

static bool parse_before(struct call *call, struct line_query *query, struct error *err)
{
    const char *token = given(call, "before");
    struct line_cursor *cursor = ARENA_NEW(&call->arena, struct line_cursor, 1);
    query->before = token ? &cursor->from : NULL;
    return !token || line_token_read(token, cursor, err) ||
           error_invalid(err, "before: expected the `place` of a line");
}

static bool parse_until_end(struct call *call, struct line_request *request, struct error *err)
{
    const struct query *logs = &request->query.logs;
    struct query *awaited = &request->awaited;
    bool until_end = false;
    if (!parse_flag(call, "until_end", &until_end, err))
        return false;
    const field_id link = given(call, "run_id") ? LOG_RUN_ID : LOG_JOB_ID;
    for (size_t i = 0; until_end && i < logs->filter_count; i++) {
        struct filter filter = logs->filters[i];
        if (filter.field == link && filter.comparison == IS_ANY_OF) {
            awaited->kind = link == LOG_RUN_ID ? &run_kind : &job_kind;
            filter.field = link == LOG_RUN_ID ? FIELD_ID : JOB_JOB_ID;
        } else if (filter.field != FIELD_CLUSTER) {
            continue;
        }
        query_add(awaited, filter, &call->arena);
    }
    return !until_end || (awaited->kind && request->follows) ||
           error_invalid(err, "until_end: only with follow, and run_id or job_id");
}

bool line_request_parse(struct call *call, struct line_request *request, struct error *err)
{
    struct line_query *query = &request->query;
    const char *format = given(call, "format");
    *request =
        (struct line_request){{.patience = PATIENCE},
                              .is_text = format ? text_equal(format, "text")
                                                : request_prefers(&call->request, "text/plain")};
    if (format && !request->is_text && !text_equal(format, "json"))
        return error_invalid(err, "format: expected json or text, not '%.100s'", format);
    if (!parse_flag(call, "follow", &request->follows, err) ||
        !parse_flag(call, "collapse", &query->collapses, err) ||
        !parse_selection(call, query, err) || !parse_levels(call, &query->levels, err) ||
        !parse_flag(call, "places", &request->gives_places, err) ||
        !parse_before(call, query, err) || !parse_extent(call, request, err) ||
        !parse_until_end(call, request, err))
        return false;
    if (query->collapses && query->context)
        return error_invalid(err, "context: not together with collapse");
    return parse_search(call, &query->matcher, err);
}
