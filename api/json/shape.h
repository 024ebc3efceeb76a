/* Checks on the shape of JSON that is stored as it was given. Errors carry their path, as
 * error_in_member() describes. */
#pragma once

#include "api/json/json.h"

typedef bool shape(const json_t *json, struct error *err);

shape is_string, is_boolean, is_number, is_int32, is_object;

bool is_list_of(shape *item, const json_t *json, struct error *err);
bool is_map_of(shape *value, const json_t *json, struct error *err);

struct member_shape {
    const char *name;
    shape *check;
};

/* An object in which each of these members fits, if it is there and not null. Others may be there.
 */
bool has_members(const struct member_shape *members, size_t count, const json_t *json,
                 struct error *err);
