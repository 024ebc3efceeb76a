/* Ray's filter_keys, filter_predicates and filter_values, as a query. */
#include <strings.h>

#include "api/json/field_json.h"
#include "api/query/parameters.h"
#include "api/ray/tables.h"
#include "store/base/encoding.h"
#include "store/base/text.h"

enum { MAX_FILTERS = 50 };

struct filter_texts {
    const char **items;
    size_t count;
};

static struct filter_texts all_values(struct call *call, const char *name)
{
    struct filter_texts found = {0};
    for (size_t i = 0; i < call->request.parameter_count; i++)
        if (text_equal(call->parameters[i].name, name))
            ARENA_PUSH(&call->arena, found.items, found.count) = call->parameters[i].value;
    return found;
}

static bool find_column(const struct ray_table *table, const char *key,
                        const struct ray_column **found, struct error *err)
{
    SCOPED(buffer) names = {0};
    for (*found = table->columns; *found < table->columns + table->column_count; ++*found) {
        if (!((*found)->flags & FILTERS))
            continue;
        if (strcasecmp((*found)->name, key) == 0)
            return true;
        buffer_put_listed(&names, (*found)->name);
    }
    return error_invalid(err, "filter_keys: expected one of %s, not '%.100s'", buffer_text(&names),
                         key);
}

struct filter filter_by_state(const struct kind *kind, const char *name, struct arena *arena)
{
    struct value *values = ARENA_NEW(arena, struct value, 2); /* the second is a null */
    values[0] = value_text(name);
    return (struct filter){FIELD_STATUS, .values = values,
                           .count = text_equal(name, kind->states[0].name) ? 2 : 1};
}

static bool read_status(const struct ray_table *table, const char *text, struct filter *filter,
                        struct arena *arena, struct error *err)
{
    const struct kind *kind = table->kind;
    if (table->read_status)
        return table->read_status(text, filter, arena, err);
    if (table->refuses_unknown_status && !kind_state(kind, text))
        return error_invalid(err, "expected one of %s, not '%.100s'", kind_state_names(kind, arena),
                             text);
    *filter = filter_by_state(kind, value_in_case(text, true, arena).text, arena);
    return true;
}

/* What Ray shows as "", 0, -1 or a nil id, we store as null. */
static bool read_value(const struct ray_column *column, const struct field *field, const char *text,
                       struct value *values, size_t *count, struct arena *arena, struct error *err)
{
    bool truth, is_blank = !*text;
    int64_t number;
    switch (field->type) {
    case TYPE_INT:
        if (!text_to_int(text, &number))
            return error_invalid(err, "expected an integer, not '%.100s'", text);
        values[0] = value_int(number);
        is_blank = number == (column->write ? -1 : 0);
        break;
    case TYPE_BOOL:
        if (!text_to_bool(text, &truth))
            return error_invalid(err, "expected true or false, not '%.100s'", text);
        values[0] = value_int(truth);
        is_blank = !truth;
        break;
    case TYPE_HEX:
        if (!hex_is_valid(text, strlen(text)))
            return error_invalid(err, "expected an id in hex, not '%.100s'", text);
        values[0] = value_in_case(text, false, arena);
        is_blank = strspn(values[0].text, "f") == values[0].size;
        break;
    default:
        values[0] = field->type == TYPE_WORD ? value_in_case(text, true, arena) : value_text(text);
    }
    if (is_blank && (column->spelling == OR_EMPTY || (column->write && field->type != TYPE_TEXT)))
        values[(*count)++] = value_null();
    return true;
}

/* What is shown as the first word is all that is not one of the others. */
static void take_in_unknown_words(const struct ray_column *column, struct filter *filter,
                                  struct arena *arena)
{
    struct value *others = NULL;
    size_t count = 0;
    for (const char *const *word = column->words + 1; *word; word++)
        ARENA_PUSH(arena, others, count) = value_text(*word);
    *filter = (struct filter){column->field, NULL, IS_NONE_OF, others, count};
}

static bool read_filter(const struct ray_table *table, const struct ray_column *column,
                        const char *text, struct filter *filter, struct arena *arena,
                        struct error *err)
{
    const struct field *field = &table->kind->fields[column->field];
    struct value *values = ARENA_NEW(arena, struct value, 2);
    *filter = (struct filter){column->field, .values = values, .count = 1};
    if (column->spelling == NOT_RECORDED) {
        values[0] = value_text(""); /* as an id, which nothing has */
        return true;
    }
    if (column->field == FIELD_STATUS)
        return read_status(table, text, filter, arena, err);
    if (column->spelling == OR_FIRST_WORD && strcasecmp(text, column->words[0]) == 0) {
        take_in_unknown_words(column, filter, arena);
        return true;
    }
    filter->ignores_case = field->type == TYPE_TEXT;
    filter->fallback = column->fallback;
    return read_value(column, field, text, values, &filter->count, arena, err);
}

static void add_to_both(struct selection *selection, field_id field, struct value excluded,
                        struct arena *arena)
{
    query_exclude(&selection->all, field, excluded, arena);
    query_exclude(&selection->matching, field, excluded, arena);
}

/* Ray lists nothing of which it has seen only a part. */
static bool leave_out_unlisted(struct ray *ray, const struct ray_table *table,
                               struct selection *selection, struct error *err)
{
    bool excludes_driver = true;
    if (!parse_flag(ray->call, "exclude_driver", &excludes_driver, err))
        return false;
    if (table->defining_field)
        add_to_both(selection, table->defining_field, value_null(), ray->arena);
    if (table->of_driver && excludes_driver)
        add_to_both(selection, table->defining_field, value_text(table->of_driver), ray->arena);
    return true;
}

bool parse_selection(struct ray *ray, const struct ray_table *table, struct selection *selection,
                     struct error *err)
{
    const struct filter_texts keys = all_values(ray->call, "filter_keys");
    const struct filter_texts predicates = all_values(ray->call, "filter_predicates");
    const struct filter_texts values = all_values(ray->call, "filter_values");
    selection->all = selection->matching = ray_query(ray, table->kind);
    if (keys.count != predicates.count || keys.count != values.count || keys.count > MAX_FILTERS)
        return error_invalid(err,
                             "give filter_keys, filter_predicates and filter_values equally often, "
                             "and at most %d times",
                             MAX_FILTERS);
    for (size_t i = 0; i < keys.count; i++) {
        const struct ray_column *column;
        struct filter filter;
        if (!find_column(table, keys.items[i], &column, err))
            return false;
        if (!read_filter(table, column, values.items[i], &filter, ray->arena, err))
            return error_wrap(err, "filter_values: %s: ", column->name);
        if (text_equal(predicates.items[i], "!="))
            filter.comparison = filter.comparison == IS_NONE_OF ? IS_ANY_OF : IS_NONE_OF;
        else if (!text_equal(predicates.items[i], "="))
            return error_invalid(err, "filter_predicates: expected = or !=, not '%.100s'",
                                 predicates.items[i]);
        query_add(&selection->matching, filter, ray->arena);
        if (column->flags & NARROWS_TOTAL)
            query_add(&selection->all, filter, ray->arena);
    }
    return leave_out_unlisted(ray, table, selection, err);
}
