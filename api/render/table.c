#include <locale.h>
#include <pthread.h>
#include <wchar.h>

#include "api/render/cells.h"
#include "store/base/text.h"

enum { MAX_CELL_WIDTH = 60, COLUMN_GAP = 2 };

struct shown {
    const char *text;
    size_t width; /* in a terminal's columns */
};

/* Used by one thread at a time, with uselocale(): the process's own locale stays "C". */
static locale_t unicode;

static void load_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static struct shown show(const struct cell *cell, struct arena *arena)
{
    const char *text = cell->text && *cell->text ? cell->text : "-";
    SCOPED(buffer) safe = {0};
    text_put_printable(&safe, text, strnlen(text, cell->may_be_cut ? KIB(1) : SIZE_MAX));

    size_t width = 0;
    for (size_t at = 0; at < safe.size;) {
        uint32_t character = 0;
        const size_t length = utf8_decode(safe.data + at, safe.size - at, &character);
        const int columns = wcwidth((wchar_t)character);
        if (cell->may_be_cut && width >= MAX_CELL_WIDTH)
            return (struct shown){arena_printf(arena, "%.*s...", (int)at, safe.data), width + 3};
        width += columns < 0 ? 1 : (size_t)columns;
        at += MAX(length, 1);
    }
    return (struct shown){arena_copy(arena, safe.data, safe.size), width};
}

static void pad(struct buffer *out, size_t count)
{
    memset(buffer_reserve(out, count), ' ', count);
    out->size += count;
}

void grid_write_table(const struct grid *grid, struct buffer *out, struct arena *arena)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unicode);
    const size_t columns = grid->column_count;
    struct shown *cells = ARENA_NEW(arena, struct shown, grid->count);
    size_t *widths = ARENA_NEW(arena, size_t, columns);
    bool *is_numeric = ARENA_NEW(arena, bool, columns);

    const locale_t previous = uselocale(unicode);
    for (size_t i = 0; i < grid->count; i++) {
        cells[i] = show(&grid->cells[i], arena);
        widths[i % columns] = MAX(widths[i % columns], cells[i].width);
        is_numeric[i % columns] |= grid->cells[i].is_number;
    }
    uselocale(previous);

    for (size_t i = 0; i < grid->count; i++) {
        const size_t column = i % columns, slack = widths[column] - cells[i].width;
        pad(out, is_numeric[column] ? slack : 0);
        buffer_puts(out, cells[i].text);
        if (column + 1 == columns)
            buffer_put(out, '\n');
        else
            pad(out, (is_numeric[column] ? 0 : slack) + COLUMN_GAP);
    }
}
