#include "api/json/shape.h"

bool is_string(const json_t *json, struct error *err)
{
    return json_is_string(json) || json_mismatch(json, "a string", err);
}

bool is_boolean(const json_t *json, struct error *err)
{
    return json_is_boolean(json) || json_mismatch(json, "true or false", err);
}

bool is_number(const json_t *json, struct error *err)
{
    return json_is_number(json) || json_mismatch(json, "a number", err);
}

bool is_int32(const json_t *json, struct error *err)
{
    const json_int_t number = json_integer_value(json);
    return (json_is_integer(json) && number >= 0 && number <= INT32_MAX) ||
           json_mismatch(json, "an integer from 0 to 2147483647", err);
}

bool is_object(const json_t *json, struct error *err)
{
    return json_is_object(json) || json_mismatch(json, "an object", err);
}

bool is_list_of(shape *item, const json_t *json, struct error *err)
{
    if (!json_is_array(json))
        return json_mismatch(json, "a list", err);
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!item(json_array_get(json, i), err))
            return error_in_item(err, i);
    return true;
}

bool is_map_of(shape *value, const json_t *json, struct error *err)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)json, key, member)
        if (!value(member, err))
            return error_in_member(err, key);
    return is_object(json, err);
}

bool has_members(const struct member_shape *members, size_t count, const json_t *json,
                 struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        const json_t *member = json_member(json, members[i].name);
        if (member && !members[i].check(member, err))
            return error_in_member(err, members[i].name);
    }
    return is_object(json, err);
}
