#include "store/model/members.h"

#include <inttypes.h>
#include <math.h>

#include "store/base/json_writer.h"
#include "store/base/text.h"
#include "store/model/progress/point.h"

bool member_named(const struct kind *kind, const char *text, field_id *field, const char **name)
{
    const field_id found = text_starts_with(text, "metric.")   ? kind->metrics_field
                           : text_starts_with(text, "config.") ? kind->config_field
                                                               : 0;
    const char *dot = strchr(text, '.');
    if (!found || !dot || !dot[1])
        return false;
    *field = found;
    *name = dot + 1;
    return true;
}

bool field_has_members(const struct kind *kind, field_id field)
{
    return field && (field == kind->metrics_field || field == kind->config_field);
}

const char *members_root(const struct kind *kind, field_id field)
{
    return field == kind->config_field && kind->config_root ? kind->config_root : "";
}

/* `name` is as it would be inside quotes. Stored JSON is all written by json_writer.h, so a key has
 * one spelling. */
static struct token find_named(struct token object, struct token name, bool goes_inside)
{
    struct token inner = {0};
    if (!object.size)
        return object;
    struct scanner in = {object.text, object.text + object.size};
    for (char before = '{'; json_scan_take(&in, before); before = ',') {
        const struct token key = json_scan_string(&in);
        json_scan_take(&in, ':');
        const struct token value = json_scan_value(&in);
        const size_t size = key.size - 2; /* without its quotes */
        if (key.size < 2 || size > name.size || memcmp(key.text + 1, name.text, size) != 0)
            continue;
        if (size == name.size)
            return value;
        if (goes_inside && !inner.size && (name.text[size] == '.' || name.text[size] == '/'))
            inner =
                find_named(value, (struct token){name.text + size + 1, name.size - size - 1}, true);
    }
    return inner;
}

struct token member_find(struct value json, const char *root, const char *name)
{
    struct token object = {json.text, json.size};
    if (*root)
        object = find_named(object, (struct token){root, strlen(root)}, false);
    SCOPED(buffer) quoted = {0};
    jw_text(&(struct jw){&quoted}, name, strlen(name));
    return find_named(object, (struct token){quoted.data + 1, quoted.size - 2}, true);
}

struct value member_key(struct token value, struct arena *arena)
{
    double number;
    if (!value.size || token_is(value, "null") || token_is(value, "\"NaN\""))
        return value_null();
    if (token_is(value, "\"Infinity\"") || token_is(value, "\"-Infinity\""))
        number = value.text[1] == '-' ? -INFINITY : INFINITY;
    else if (!token_to_real(value, &number))
        return value_text(arena_printf(arena, KEYS_OF_OTHERS "%.*s", (int)value.size, value.text));
    const uint64_t bits = bits_of_real(number == 0 ? 0 : number);
    return value_text(arena_printf(arena, KEYS_OF_NUMBERS "%016" PRIx64,
                                   number < 0 ? ~bits : bits | UINT64_C(1) << 63));
}
