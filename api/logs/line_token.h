/* The `next` of a page of lines, which comes back as `after`. Opaque to clients. */
#pragma once

#include "store/lines/lines.h"

/* NULL for NULL. */
const char *line_token_write(const struct line_cursor *cursor, struct arena *arena);
bool line_token_read(const char *token, struct line_cursor *cursor, struct error *err);
