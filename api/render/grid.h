/* Rows of cells, written as a table for a terminal or as CSV for a spreadsheet. */
#pragma once

#include "api/query/parameters.h"

/* Each sets the response's type and body. */
void render_page_grid(struct call *call, enum reply_format format, const struct page *page,
                      const struct columns *columns, int64_t now);
void render_summary_grid(struct call *call, enum reply_format format,
                         const struct summary *summary);

/* `values` has a row after each other, of text and numbers. */
void render_value_grid(struct call *call, enum reply_format format, const char *const *headings,
                       size_t width, const struct value *values, size_t row_count);
