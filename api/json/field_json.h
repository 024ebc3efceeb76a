/* A field's value in our own JSON, as replies show it and requests give it. */
#pragma once

#include "api/json/json.h"
#include "store/model/kind.h"

void field_write(struct jw *out, const struct field *field, struct value value);

/* Copies into the arena. Null is read as null. */
bool field_read(const struct field *field, const json_t *json, struct value *value,
                struct arena *arena, struct error *err);

bool state_read(const struct kind *kind, const json_t *json, const struct state **state,
                struct arena *arena, struct error *err);

/* A copy with every ASCII letter in one case. */
struct value value_in_case(const char *text, bool upper, struct arena *arena);
