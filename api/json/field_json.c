#include "api/json/field_json.h"

#include <ctype.h>

#include "store/base/encoding.h"
#include "store/base/timestamp.h"

void field_write(struct jw *out, const struct field *field, struct value value)
{
    if (!value_is_set(value))
        jw_null(out);
    else if (field->type == TYPE_JSON)
        buffer_append(jw_raw(out), value.text, value.size);
    else if (field->type == TYPE_BOOL)
        jw_bool(out, value.integer);
    else if (field->type == TYPE_TIME)
        jw_time(out, value.integer);
    else if (value.type == VALUE_INT)
        jw_int(out, value.integer);
    else if (value.type == VALUE_REAL)
        jw_real(out, value.real);
    else
        jw_text(out, value.text, value.size);
}

struct value value_in_case(const char *text, bool upper, struct arena *arena)
{
    char *copy = arena_string(arena, text);
    for (char *c = copy; *c; c++)
        *c = (char)(upper ? toupper((unsigned char)*c) : tolower((unsigned char)*c));
    return value_text(copy);
}

static bool read_text(const struct field *field, const json_t *json, struct value *value,
                      struct arena *arena, struct error *err)
{
    const enum field_type type = field->type;
    const char *text = json_string_value(json);
    const size_t size = json_string_length(json);
    if (type == TYPE_HEX && !(text && size <= MAX_ID_SIZE && hex_is_valid(text, size)))
        return json_mismatch(json, "an id in hex, such as \"01000000\"", err);
    if (!text)
        return json_mismatch(json, "a string", err);
    if (size > field_size_limit(field))
        return error_invalid(err, ": longer than the limit of %zu bytes", field_size_limit(field));
    if (type == TYPE_HEX)
        *value = size ? value_in_case(text, false, arena) : value_null();
    else
        *value = value_text_copy(arena, text, size);
    return true;
}

bool field_read(const struct field *field, const json_t *json, struct value *value,
                struct arena *arena, struct error *err)
{
    *value = value_null();
    if (!json || json_is_null(json))
        return true;
    switch (field->type) {
    case TYPE_JSON:
        *value = json_to_text(json, arena);
        return true;
    case TYPE_BOOL:
        *value = value_int(json_is_true(json));
        return json_is_boolean(json) || json_mismatch(json, "true or false", err);
    case TYPE_REAL:
        *value = value_real(json_number_value(json));
        return json_is_number(json) || json_mismatch(json, "a number", err);
    case TYPE_INT:
        value->type = VALUE_INT;
        return json_to_int(json, &value->integer) || json_mismatch(json, "an integer", err);
    case TYPE_TIME:
        value->type = VALUE_INT;
        return (json_is_string(json) && time_parse(json_string_value(json), &value->integer)) ||
               json_mismatch(json, "an RFC 3339 time, such as \"2026-01-31T09:30:00Z\"", err);
    default:
        return read_text(field, json, value, arena, err);
    }
}

bool state_read(const struct kind *kind, const json_t *json, const struct state **state,
                struct arena *arena, struct error *err)
{
    *state = kind_state(kind, json_string_value(json));
    if (*state || !json || json_is_null(json))
        return true;
    return json_mismatch(json, arena_printf(arena, "one of %s", kind_state_names(kind, arena)),
                         err);
}
