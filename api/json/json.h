/* Reading JSON as the world writes it. The tree is jansson's; json_writer.h writes. */
#pragma once

#include <jansson.h>

#include "store/base/error.h"
#include "store/base/json_writer.h"
#include "store/model/value.h"

enum { JSON_MAX_DEPTH = 64 };

enum json_leniency {
    JSON_STRICT_NUMBERS,
    JSON_PYTHON_NUMBERS, /* NaN, Infinity and integers past 64 bits are read as strings */
};

/* Bytes that are not UTF-8, lone surrogates and NULs become U+FFFD. NULL on failure, with a message
 * that quotes none of the text, since it may hold secrets. */
json_t *json_parse(const char *text, size_t size, enum json_leniency leniency, struct error *err);

/* How deeply the text nests, whether or not it is valid. */
int json_depth(const char *text, size_t size);

void jw_tree(struct jw *out, const json_t *json);

/* Compact JSON text, for a TYPE_JSON field. */
struct value json_to_text(const json_t *json, struct arena *arena);

/* An integer in any of the ways that protobuf's JSON allows: 5, 5.0 or "5". */
bool json_to_int(const json_t *json, int64_t *number);

/* An object's member, with null read as absent. `object` may be anything, or NULL. */
json_t *json_member(const json_t *object, const char *key);

/* That member if it is a string, or else "". */
const char *json_member_text(const json_t *object, const char *key);

/* Fails with "expected ..., not a string" and the like. */
bool json_mismatch(const json_t *found, const char *expected, struct error *err);

/* An error's message starts with ": ", and its path grows before that as it rises:
 * "workers[1].pid: expected an integer". Both are false. */
bool error_in_member(struct error *err, const char *key);
bool error_in_item(struct error *err, size_t index);
