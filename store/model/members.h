/* The members of a record's JSON that users name, as in `metric.loss` and `config.lr`. Pure. */
#pragma once

#include "store/base/json_scan.h"
#include "store/model/record.h"

/* Reads such a name. False if it is not one, or the kind has no such field. */
bool member_named(const struct kind *kind, const char *text, field_id *field, const char **name);

/* Whether members of the field are named in this way. */
bool field_has_members(const struct kind *kind, field_id field);

/* The member of the field's JSON in which those members are; "" if that is the whole. */
const char *members_root(const struct kind *kind, field_id field);

/* The JSON text of a member of compact JSON; empty if there is none. A name that is not a key as it
 * stands may lead into nested objects, at any of its dots and slashes. */
struct token member_find(struct value json, const char *root, const char *name);

/* Text that sorts as the JSON value does: numbers and infinities in order, and then all else by its
 * JSON. It is null for NaN, for null, and for no value. Each engine has it as member_key(). */
struct value member_key(struct token value, struct arena *arena);

/* Every key of a number is between the first two, and every other between the last two. */
#define KEYS_OF_NUMBERS "n"
#define KEYS_OF_OTHERS "s"
#define KEYS_END "t"
