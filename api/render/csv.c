#include "api/render/cells.h"

static bool could_be_a_formula(const char *text)
{
    const char first = text[strspn(text, " \t\r\n")];
    return (first && strchr("=+-@", first)) || *text == '\t' || *text == '\r';
}

static void write_cell(const struct cell *cell, struct buffer *out)
{
    const char *text = cell->text ? cell->text : "";
    /* Spreadsheets in many locales split at semicolons or tabs. */
    const bool quoted = strpbrk(text, ",;\t\"\r\n");
    if (quoted)
        buffer_put(out, '"');
    if (!cell->is_number && could_be_a_formula(text))
        buffer_put(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            buffer_put(out, '"');
        buffer_put(out, *text);
    }
    if (quoted)
        buffer_put(out, '"');
}

void grid_write_csv(const struct grid *grid, struct buffer *out)
{
    for (size_t i = 0; i < grid->count; i++) {
        write_cell(&grid->cells[i], out);
        buffer_puts(out, (i + 1) % grid->column_count ? "," : "\r\n");
    }
}
