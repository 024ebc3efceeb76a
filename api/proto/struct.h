/* Protobuf's Struct, which is a JSON object in binary form. */
#pragma once

#include "api/json/json.h"
#include "run_settings.pb-c.h"

/* A value that is damaged, or nests deeper than JSON may, is written as null. */
void struct_to_json(const Runledger__Struct *message, struct jw *out);

/* Every number becomes a double. */
void struct_from_json(Runledger__Struct *message, const json_t *object, struct arena *arena);
