#include "api/ray/columns.h"

#include <ctype.h>
#include <inttypes.h>

#include "api/json/field_json.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

json_t *parse_json_field(const struct record *record, field_id field)
{
    struct error ignored;
    const struct value text = record->values[field];
    return value_is_set(text) ? json_parse(text.text, text.size, JSON_STRICT_NUMBERS, &ignored)
                              : NULL;
}

bool find_ip(struct ray *ray, const struct record *record, field_id ip, field_id node,
             const char **found, struct error *err)
{
    const struct value node_id = record->values[node];
    *found = record_text(record, ip);
    if (*found || !value_is_set(node_id))
        return true;

    struct arena *arena = &ray->call->arena;
    struct map_entry *known = map_entry(ray->node_ips, arena, node_id.text, node_id.size);
    if (!known->value) {
        struct value *address = known->value = ARENA_NEW(arena, struct value, 1);
        const struct record *host;
        if (!select_exactly(ray->db, &node_kind, ray->cluster, node_id.text, &host, ray->arena,
                            err))
            return false;
        *address = host ? value_copy(arena, host->values[NODE_IP]) : value_null();
    }
    *found = ((const struct value *)known->value)->text;
    return true;
}

void write_float(struct jw *out, double number)
{
    jw_real(out, number);
    if (number > -1e15 && number < 1e15 && number == (double)(int64_t)number)
        buffer_puts(out->out, ".0");
}

void write_floats(struct jw *out, const json_t *json)
{
    if (json_is_number(json)) {
        write_float(out, json_number_value(json));
    } else if (json_is_object(json) || !json) {
        const char *key;
        json_t *member;
        jw_begin_object(out);
        json_object_foreach ((json_t *)json, key, member)
            write_floats(jw_key(out, key), member);
        jw_end_object(out);
    } else {
        jw_tree(out, json);
    }
}

/* Each part after the first goes through Python's str.title(). */
struct jw *write_camel_case_key(struct jw *out, const char *key, size_t size)
{
    SCOPED(buffer) camel = {0};
    bool is_titled = false;
    for (size_t i = 0; i < size; i++) {
        const unsigned char c = (unsigned char)key[i];
        is_titled |= c == '_';
        if (c != '_')
            buffer_put(&camel, (char)(!is_titled                           ? c
                                      : isalpha((unsigned char)key[i - 1]) ? tolower(c)
                                                                           : toupper(c)));
    }
    return jw_key(out, buffer_text(&camel));
}

static void write_map(struct jw *out, const struct record *record, field_id field,
                      enum spelling spelling)
{
    json_auto_t *map = parse_json_field(record, field);
    if (spelling != CAMEL_CASE) {
        write_floats(out, map);
        return;
    }
    const char *key;
    json_t *member;
    jw_begin_object(out);
    json_object_foreach (map, key, member)
        write_floats(write_camel_case_key(out, key, strlen(key)), member);
    jw_end_object(out);
}

static const char *blank(enum field_type type, enum spelling spelling)
{
    switch (spelling) {
    case OR_EMPTY:
        return type == TYPE_JSON   ? "{}"
               : type == TYPE_BOOL ? "false"
               : type == TYPE_INT  ? "0"
                                   : "\"\"";
    case FLOATS:
    case CAMEL_CASE:
        return "{}";
    case OR_EMPTY_LIST:
        return "[]";
    case OR_NIL_ID:
        return "\"ffffffffffffffffffffffffffffffffffffffffffffffffffffffff\"";
    case MS_OR_ZERO:
        return "0";
    case MS_DIGITS:
        return "\"0\"";
    default:
        return "null";
    }
}

void write_spelt(struct jw *out, const struct record *record, field_id field,
                 enum spelling spelling)
{
    const struct field *described = &record->kind->fields[field];
    const struct value value = record->values[field];
    const int64_t milliseconds = value.integer / MILLISECOND;
    if (spelling == STATE && !value_is_set(value)) {
        jw_string(out, record->kind->states[0].name);
        return;
    }
    if (spelling == NOT_RECORDED || !value_is_set(value) ||
        (spelling == OBJECT_OR_NULL && value.text[0] != '{')) {
        buffer_puts(jw_raw(out), blank(described->type, spelling));
        return;
    }
    switch (spelling) {
    case FLOATS:
    case FLOATS_OR_NULL:
    case CAMEL_CASE:
        write_map(out, record, field, spelling);
        break;
    case DIGITS:
    case MS_DIGITS:
    case MS_DIGITS_OR_NULL:
        buffer_printf(jw_raw(out), "\"%" PRId64 "\"",
                      spelling == DIGITS ? value.integer : milliseconds);
        break;
    case MS:
    case MS_OR_ZERO:
    case NANOSECONDS:
        jw_int(out, spelling == NANOSECONDS ? value.integer : milliseconds);
        break;
    case MS_FLOAT:
        write_float(out, (double)milliseconds);
        break;
    default:
        if (described->type == TYPE_REAL)
            write_float(out, value.real);
        else
            field_write(out, described, value);
    }
}

const char *column_word(const struct ray_column *column, const struct record *record)
{
    const char *word = record_text(record, column->field);
    const char *const *known = column->words;
    while (*known && !(word && text_equal(*known, word)))
        known++;
    return !*known && column->spelling == OR_FIRST_WORD ? column->words[0] : *known;
}

const field_set *fields_of_columns(const struct ray_column *columns, size_t count, bool in_detail,
                                   struct arena *arena)
{
    field_set *fields = ARENA_NEW(arena, field_set, 1);
    for (const struct ray_column *column = columns; column < columns + count; column++) {
        if (column->flags & IN_DETAIL && !in_detail)
            continue;
        if (column->write && !(column->flags & OF_ITS_FIELD))
            return NULL;
        field_set_add(fields, column->field);
    }
    return fields;
}

bool write_columns(struct ray *ray, const struct record *record, const struct ray_column *columns,
                   size_t count, bool in_detail, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        const struct ray_column *column = &columns[i];
        if (column->flags & IN_DETAIL && !in_detail)
            continue;
        jw_plain_key(ray->out, column->name);
        if (column->words)
            jw_string(ray->out, column_word(column, record));
        else if (!column->write)
            write_spelt(ray->out, record, column->field, column->spelling);
        else if (!column->write(ray, record, err))
            return false;
    }
    return true;
}

bool write_row(struct ray *ray, const struct record *record, const struct ray_column *columns,
               size_t count, struct error *err)
{
    jw_begin_object(ray->out);
    const bool ok = write_columns(ray, record, columns, count, true, err);
    jw_end_object(ray->out);
    return ok;
}
