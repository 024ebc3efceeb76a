/* The `next` of a page, which comes back as `after`. Opaque to clients. */
#pragma once

#include "store/query/query.h"

const char *page_token_write(const struct query *query, const struct cursor *next,
                             struct arena *arena);

/* Sets the query's `after`, and its `now` if the order depends on that. The query's kind and order
 * must be those that the token was made for. */
bool page_token_read(const char *token, struct query *query, struct arena *arena,
                     struct error *err);
