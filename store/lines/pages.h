/* A page of the lines of some sources. */
#pragma once

#include "store/lines/sources.h"

/* Of the query it uses all that does not choose the sources. `arena` is theirs too. */
bool lines_read_page(struct db *db, const struct line_query *query,
                     const struct line_sources *sources, struct line_page *page,
                     struct arena *arena, struct error *err);
