/* FIELD=a,b   FIELD!=a   FIELD.gte=a   FIELD.lte=a   label.KEY=a
 * metric.NAME and config.KEY take the place of a FIELD. */
#include <strings.h>

#include "api/json/field_json.h"
#include "api/query/parameters.h"
#include "store/base/encoding.h"
#include "store/base/text.h"
#include "store/model/kinds.h"
#include "store/model/members.h"
#include "store/query/relations.h"

#define LABEL_PREFIX "label."

static bool take_suffix(char *name, const char *suffix)
{
    const size_t size = strlen(name), suffix_size = strlen(suffix);
    if (size <= suffix_size || !text_equal(name + size - suffix_size, suffix))
        return false;
    name[size - suffix_size] = '\0';
    return true;
}

static bool is_range(const struct filter *filter)
{
    return filter->comparison == IS_AT_LEAST || filter->comparison == IS_AT_MOST;
}

static bool is_unknown(struct call *call, const char *name, struct error *err)
{
    const struct kind *kind = call->route->kind;
    SCOPED(buffer) names = {0};
    for (field_id i = 0; i < kind->field_count; i++) {
        const struct field *field = &kind->fields[i];
        if (text_equal(field->name, "labels"))
            buffer_put_listed(&names, LABEL_PREFIX "KEY");
        else if (field_is_comparable(field) && !(field->flags & IS_HIDDEN))
            buffer_put_listed(&names, field->name);
    }
    if (relation_name_of(kind))
        buffer_put_listed(&names, relation_name_of(kind));
    if (kind->metrics_field)
        buffer_put_listed(&names, "metric.NAME");
    if (kind->config_field)
        buffer_put_listed(&names, "config.KEY");
    return error_invalid(err, "unknown parameter '%.100s'; this route takes %s, and the filters %s",
                         name, call->route->parameters, buffer_text(&names));
}

static bool parse_name(struct call *call, const char *given, struct filter *filter,
                       struct error *err)
{
    const struct kind *kind = call->route->kind;
    char *name = arena_string(&call->arena, given);
    if (take_suffix(name, "!"))
        filter->comparison = IS_NONE_OF;
    if (text_starts_with(name, LABEL_PREFIX) && kind_field(kind, "labels", &filter->field)) {
        filter->member = name + strlen(LABEL_PREFIX);
        return true;
    }
    filter->relation = relation_named(kind, name);
    if (filter->relation)
        return true;
    if (text_equal(name, "team")) {
        filter->field = FIELD_CLUSTER;
        filter->names_teams = true;
        return true;
    }
    if (filter->comparison == IS_ANY_OF && take_suffix(name, ".gte"))
        filter->comparison = IS_AT_LEAST;
    else if (filter->comparison == IS_ANY_OF && take_suffix(name, ".lte"))
        filter->comparison = IS_AT_MOST;
    return member_named(kind, name, &filter->field, &filter->member) ||
           (kind_field(kind, name, &filter->field) &&
            field_is_comparable(&kind->fields[filter->field])) ||
           is_unknown(call, given, err);
}

static bool parse_id(const struct kind *kind, field_id field, struct value *value,
                     struct arena *arena, struct error *err)
{
    const bool is_hex = hex_is_valid(value->text, value->size);
    const bool names_a_job = field && (field == kind->job_field || field == kind->alias_field);
    if (is_hex && (!names_a_job || value->size == strlen("01000000")))
        *value = value_in_case(value->text, false, arena);
    return is_hex || names_a_job ||
           error_invalid(err, "expected an id in hex, not '%.100s'", value->text);
}

static bool parse_word(const struct kind *kind, field_id field, struct value *value,
                       struct arena *arena, struct error *err)
{
    if (field == FIELD_STATUS && !kind->state_count)
        return error_invalid(err, "%s have no status", kind->name);
    if (field == FIELD_STATUS && !kind_state(kind, value->text))
        return error_invalid(err, "expected one of %s, not '%.100s'", kind_state_names(kind, arena),
                             value->text);
    *value = value_in_case(value->text, true, arena);
    return true;
}

/* Turns text into the field's type, in place. */
static bool parse_value(const struct query *query, field_id field, struct value *value,
                        struct arena *arena, struct error *err)
{
    const char *text = value->text;
    bool truth;
    switch (query->kind->fields[field].type) {
    case TYPE_HEX:
        return parse_id(query->kind, field, value, arena, err);
    case TYPE_WORD:
        return parse_word(query->kind, field, value, arena, err);
    case TYPE_TIME:
        return parse_moment("the value", text, query->now, value, err);
    case TYPE_INT:
        *value = value_int(0);
        return text_to_int(text, &value->integer) ||
               error_invalid(err, "expected an integer, not '%.100s'", text);
    case TYPE_REAL:
        *value = value_real(0);
        return text_to_real(text, &value->real) ||
               error_invalid(err, "expected a number, not '%.100s'", text);
    case TYPE_BOOL:
        if (!text_to_bool(text, &truth))
            return error_invalid(err, "expected true or false, not '%.100s'", text);
        *value = value_int(truth);
        return true;
    default:
        return true;
    }
}

/* `inferred` holds a reason, and true asks for any. */
static bool parse_is_inferred(const char *text, struct filter *filter)
{
    static const struct value null = {0};
    bool truth;
    if (filter->field != FIELD_INFERRED || is_range(filter) || !text_to_bool(text, &truth))
        return false;
    filter->comparison = truth == (filter->comparison == IS_ANY_OF) ? IS_NONE_OF : IS_ANY_OF;
    filter->values = &null;
    filter->count = 1;
    return true;
}

/* A URL has no types, so 5 and true also find a setting that is that text. A bound is one or the
 * other. */
static bool parse_member_values(const struct kind *kind, struct filter *filter, struct arena *arena,
                                struct error *err)
{
    struct value *keys = ARENA_NEW(arena, struct value, 2 * filter->count);
    size_t count = 0;
    for (size_t i = 0; i < filter->count; i++) {
        const struct token bare = {filter->values[i].text, filter->values[i].size};
        SCOPED(buffer) quoted = {0};
        jw_text(&(struct jw){&quoted}, bare.text, bare.size);
        double number;
        if (bare.size && text_to_real(bare.text, &number)) {
            const char *exact = arena_printf(arena, "%.17g", number);
            keys[count++] = member_key((struct token){exact, strlen(exact)}, arena);
        } else if (!bare.size || !is_range(filter)) {
            keys[count++] = member_key(bare, arena);
        }
        keys[count++] = member_key((struct token){quoted.data, quoted.size}, arena);
    }
    filter->values = keys;
    filter->count = count;
    if (!is_range(filter))
        return true;
    if (!value_is_set(keys[0]))
        return error_invalid(err, "NaN is no bound");
    return filter->field != kind->metrics_field || *keys->text == *KEYS_OF_NUMBERS ||
           error_invalid(err, "expected a number");
}

/* It is what a summary calls that. */
static bool names_no_status(const struct kind *kind, const struct filter *filter, const char *text)
{
    return filter->field == FIELD_STATUS && !is_range(filter) && kind->state_count &&
           strcasecmp(text, "UNKNOWN") == 0;
}

static bool parse_values(const struct query *query, const char *text, struct filter *filter,
                         struct arena *arena, struct error *err)
{
    if (parse_is_inferred(text, filter))
        return true;
    struct value *values;
    filter->count = split_list(text, &values, arena);
    filter->values = values;
    if (is_range(filter) && (filter->count > 1 || !*text))
        return error_invalid(err, "expected one value");
    if (field_has_members(query->kind, filter->field))
        return parse_member_values(query->kind, filter, arena, err);
    for (size_t i = 0; i < filter->count; i++) {
        if (!values[i].size || names_no_status(query->kind, filter, values[i].text))
            values[i] = value_null();
        else if (!filter->member && !parse_value(query, filter->field, &values[i], arena, err))
            return false;
    }
    return true;
}

/* status=a&status=b is how forms and client libraries spell status=a,b. */
static bool join_earlier(struct query *query, const struct filter *filter, struct arena *arena)
{
    for (size_t i = 0; filter->comparison == IS_ANY_OF && i < query->filter_count; i++) {
        struct filter *earlier = &query->filters[i];
        if (earlier->comparison != IS_ANY_OF || earlier->field != filter->field ||
            earlier->names_teams != filter->names_teams || earlier->relation != filter->relation ||
            (filter->member && !text_equal(earlier->member, filter->member)))
            continue;
        struct value *values = ARENA_NEW(arena, struct value, earlier->count + filter->count);
        memcpy(values, earlier->values, earlier->count * sizeof *values);
        memcpy(values + earlier->count, filter->values, filter->count * sizeof *values);
        earlier->values = values;
        earlier->count += filter->count;
        return true;
    }
    return false;
}

static bool parse_filter(struct call *call, const struct pair *parameter, struct query *query,
                         struct error *err)
{
    enum { MAX_FILTERS = 50, MAX_VALUES = 250 };
    struct filter filter = {0};
    if (!parse_name(call, parameter->name, &filter, err))
        return false;
    if (!parse_values(query, parameter->value, &filter, &call->arena, err))
        return error_wrap(err, "%s: ", parameter->name);
    if (!join_earlier(query, &filter, &call->arena))
        query_add(query, filter, &call->arena);

    size_t values = 0;
    for (size_t i = 0; i < query->filter_count; i++)
        values += query->filters[i].count;
    return (query->filter_count <= MAX_FILTERS && values <= MAX_VALUES) ||
           error_invalid(err, "%.100s: a request takes at most %d filters and %d values in all",
                         parameter->name, MAX_FILTERS, MAX_VALUES);
}

bool parse_conditions(struct call *call, struct query *query, struct error *err)
{
    enum { MAX_SEARCH_SIZE = 1000 };
    *query = (struct query){call->route->kind, .now = store_now(call->api->store)};
    for (size_t i = 0; i < call->request.parameter_count; i++) {
        const struct pair *parameter = &call->parameters[i];
        if (*parameter->name && !route_takes(call->route, parameter->name) &&
            !parse_filter(call, parameter, query, err))
            return false;
    }
    const char *search = call_parameter(call, "q");
    query->search = search && *search ? search : NULL;
    if (search && strlen(search) > MAX_SEARCH_SIZE)
        return error_invalid(err, "q: longer than the limit of %d bytes", MAX_SEARCH_SIZE);
    return parse_moment("since", call_parameter(call, "since"), query->now, &query->since, err) &&
           parse_moment("until", call_parameter(call, "until"), query->now, &query->until, err);
}
