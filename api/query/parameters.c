#include "api/query/parameters.h"

#include <strings.h>

#include "api/query/page_token.h"
#include "store/base/map.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/members.h"

size_t split_list(const char *text, struct value **items, struct arena *arena)
{
    char *copy = arena_string(arena, text), *out = copy, *item = copy;
    size_t count = 0;
    *items = NULL;
    for (const char *in = copy;; in++) {
        if (in[0] == '\\' && (in[1] == ',' || in[1] == '\\')) {
            *out++ = *++in;
        } else if (*in && *in != ',') {
            *out++ = *in;
        } else {
            const bool is_last = !*in;
            *out++ = '\0';
            ARENA_PUSH(arena, *items, count) = value_text(item);
            item = out;
            if (is_last)
                return count;
        }
    }
}

bool parse_list(struct call *call, const char *name, size_t limit, struct filter *filter,
                struct error *err)
{
    struct map seen = {0};
    struct value *values = NULL, *items;
    filter->count = 0;
    const char *text = call_parameter(call, name);
    const size_t count = text ? split_list(text, &items, &call->arena) : 0;
    for (size_t i = 0; i < count; i++)
        map_entry(&seen, &call->arena, items[i].text, items[i].size);
    for (const struct map_entry *item = seen.first; item; item = item->next)
        if (item->key_size)
            ARENA_PUSH(&call->arena, values, filter->count) = value_text(item->key);
    filter->values = values;
    return filter->count <= limit || error_invalid(err, "%s: at most %zu of them", name, limit);
}

bool parse_moment(const char *name, const char *text, int64_t now, struct value *time,
                  struct error *err)
{
    int64_t nanoseconds;
    if (!text)
        return true;
    if (!duration_check_length(text, err))
        return error_wrap(err, "%s: ", name);
    if (duration_parse(text, &nanoseconds))
        nanoseconds = now - nanoseconds;
    else if (!time_parse(text, &nanoseconds))
        return error_invalid(err,
                             "%s: expected a time from 1970 to 2199 (2026-01-31T09:30:00Z), a date "
                             "(2026-01-31) or how long ago (2h), not '%.100s'",
                             name, text);
    *time = value_int(nanoseconds);
    return true;
}

static bool find_field(struct call *call, const char *parameter, const char *name, field_id *field,
                       struct error *err)
{
    const struct kind *kind = call->route->kind;
    return kind_field(kind, name, field) ||
           error_invalid(err, "%s: %s have no field '%.100s'; they have %s", parameter, kind->name,
                         name, kind_field_names(kind, &call->arena));
}

static bool find_scalar_field(struct call *call, const char *parameter, const char *name,
                              field_id *field, struct error *err)
{
    if (!find_field(call, parameter, name, field, err))
        return false;
    const struct field *found = &call->route->kind->fields[*field];
    return field_is_comparable(found) ||
           error_invalid(err, "%s: '%s' is %s, so records cannot be sorted or grouped by it",
                         parameter, name,
                         found->type == TYPE_JSON ? "an object or a list" : "stored compressed");
}

bool parse_scalar_field(struct call *call, const char *name, field_id *field, struct error *err)
{
    const char *text = call_parameter(call, name);
    return !text || find_scalar_field(call, name, text, field, err);
}

static bool parse_limit(const char *text, size_t *limit, struct error *err)
{
    int64_t number = DEFAULT_LIMIT;
    if (text && (!text_to_int(text, &number) || number < 1 || number > MAX_LIMIT))
        return error_invalid(err, "limit: expected a number from 1 to %d, not '%.100s'", MAX_LIMIT,
                             text);
    *limit = (size_t)number;
    return true;
}

static bool parse_sort(struct call *call, const char *text, struct query *query, struct error *err)
{
    struct order *order = &query->order;
    order->descending = *text == '-';
    text += order->descending;
    if (text_equal(text, "cluster_name") && !kind_field(query->kind, text, &order->field)) {
        *order = (struct order){FIELD_CLUSTER, order->descending, BY_CLUSTER_NAME};
        return true;
    }
    return member_named(query->kind, text, &order->field, &order->member) ||
           find_scalar_field(call, "sort", text, &order->field, err);
}

bool parse_paging(struct call *call, struct query *query, struct error *err)
{
    const char *sort = call_parameter(call, "sort");
    const char *after = call_parameter(call, "after");
    query->order = NEWEST_FIRST;
    return (!sort || parse_sort(call, sort, query, err)) &&
           parse_limit(call_parameter(call, "limit"), &query->limit, err) &&
           (!after || !*after || page_token_read(after, query, &call->arena, err));
}

static void add_column(struct columns *columns, struct list_column column, struct arena *arena)
{
    for (size_t i = 0; i < columns->count; i++)
        if (text_equal(columns->items[i].name, column.name))
            return;
    ARENA_PUSH(arena, columns->items, columns->count) = column;
}

bool parse_columns(struct call *call, unsigned default_flags, struct columns *columns,
                   struct error *err)
{
    const struct kind *kind = call->route->kind;
    const char *text = call_parameter(call, "fields");
    *columns = (struct columns){0};
    for (field_id i = 0; !text && i < kind->field_count; i++)
        if ((kind->fields[i].flags & (default_flags | IS_HIDDEN)) == default_flags)
            add_column(columns, (struct list_column){kind->fields[i].name, i}, &call->arena);

    struct value *names;
    const size_t count = text ? split_list(text, &names, &call->arena) : 0;
    if (count > MAX_FIELDS)
        return error_invalid(err, "fields: at most %d of them", MAX_FIELDS);
    for (size_t i = 0; i < count; i++) {
        struct list_column column = {names[i].text};
        if (!member_named(kind, column.name, &column.field, &column.member) &&
            !find_field(call, "fields", column.name, &column.field, err))
            return false;
        add_column(columns, column, &call->arena);
    }
    return true;
}

bool parse_format(struct call *call, unsigned offered, enum reply_format *format, struct error *err)
{
    static const struct {
        const char *name, *type;
    } formats[] = {
        [REPLY_JSON] = {"json"},
        [REPLY_TABLE] = {"table"},
        [REPLY_CSV] = {"csv", "text/csv"},
        [REPLY_PROTOBUF] = {"protobuf", TYPE_APPLICATION_PROTOBUF},
    };
    const char *text = call_parameter(call, "format");
    SCOPED(buffer) names = {0};
    for (unsigned i = 0; i < COUNT(formats); i++) {
        if (!(offered & 1U << i))
            continue;
        *format = (enum reply_format)i;
        if (text ? strcasecmp(text, formats[i].name) == 0
                 : formats[i].type && request_prefers(&call->request, formats[i].type))
            return true;
        if (text)
            buffer_put_listed(&names, formats[i].name);
    }
    *format = REPLY_JSON;
    return !text || error_invalid(err, "format: expected one of %s, not '%.100s'",
                                  buffer_text(&names), text);
}

bool parse_flag(struct call *call, const char *name, bool *truth, struct error *err)
{
    const char *text = call_parameter(call, name);
    return !text || text_to_bool(text, truth) ||
           error_invalid(err, "%s: expected true or false, not '%.100s'", name, text);
}
