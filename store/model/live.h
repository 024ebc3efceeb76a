/* Fields that grow while a record is open. Each is stored as of its last change, beside the rate
 * at which it has grown since, so that the clock costs no write. */
#pragma once

#include "store/model/record.h"

/* Any field's value at `now`. */
struct value record_value(const struct record *record, field_id field, int64_t now,
                          struct arena *arena);
