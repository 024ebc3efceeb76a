/* One failure of a list or a group. */
#pragma once

#include "store/base/json_writer.h"
#include "store/query/failures.h"

void render_failure(struct jw *out, const struct failure_row *row);
