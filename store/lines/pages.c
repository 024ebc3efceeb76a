#include "store/lines/pages.h"

#include "store/lines/collapse.h"
#include "store/lines/context.h"

/* Lines are collapsed a window of this many at a time. Each page of a window reads it again. */
enum { LINES_AT_ONCE = 1 << 17, MOST_WITH_CONTEXT = 20000 };

struct paging {
    struct line_reader reader;
    const struct line_query *query;
    struct line_merge merge;
    struct line_range range; /* of the whole query */
    size_t limit;
    struct line_page *page;
    struct arena *arena;
};

static void paging_release(struct paging *paging)
{
    line_reader_release(&paging->reader);
}

static void go_on(struct paging *paging, struct line_cursor cursor)
{
    struct line_cursor *next = ARENA_NEW(paging->arena, struct line_cursor, 1);
    *next = cursor;
    paging->page->next = next;
}

static struct line_range range_from(const struct paging *paging, struct line_place from, int sign)
{
    struct line_range range = paging->range;
    struct line_place *near = sign > 0 ? &range.first : &range.last;
    if (sign * line_place_compare(&from, near) > 0)
        *near = from;
    return range;
}

static bool read_lines(struct paging *paging, struct line_range range, int sign, size_t limit,
                       struct error *err)
{
    SCOPED(nearest) nearest = nearest_new(range, sign, limit);
    if (!merge_lines(&paging->reader, &paging->merge, &nearest, err))
        return false;
    paging->page->count = nearest_take(&nearest, &paging->page->lines, paging->arena);
    paging->page->next = NULL;
    if (nearest.is_cut)
        go_on(paging, (struct line_cursor){line_place_step(nearest.far, sign)});
    return true;
}

/* The next page starts with the nearest line that is left out. */
static void keep_lines(struct paging *paging, size_t kept, int sign)
{
    struct line_page *page = paging->page;
    if (kept >= page->count)
        return;
    go_on(paging,
          (struct line_cursor){page->lines[sign > 0 ? kept : page->count - 1 - kept].place});
    page->lines += sign > 0 ? 0 : page->count - kept;
    page->count = kept;
}

static bool read_window(struct paging *paging, struct line_range range, int sign, struct error *err)
{
    struct line_page *page = paging->page;
    if (!read_lines(paging, range, sign, LINES_AT_ONCE, err))
        return false;
    if (page->next)
        keep_lines(paging, collapse_find_cut(page->lines, page->count, sign), sign);
    page->count = collapse_lines(page->lines, page->count, paging->arena);
    return true;
}

static bool read_collapsed(struct paging *paging, struct line_cursor cursor, struct error *err)
{
    struct line_page *page = paging->page;
    struct line_range range = range_from(paging, cursor.from, 1);
    const bool has_end = cursor.skip && line_place_compare(&cursor.window_end, &range.last) < 0;
    if (has_end)
        range.last = cursor.window_end;
    if (cursor.skip)
        paging->merge.patience = 0;
    if (!read_window(paging, range, 1, err))
        return false;
    if (has_end && !page->next)
        go_on(paging, (struct line_cursor){line_place_step(range.last, 1)});

    const size_t skip = MIN(cursor.skip, page->count);
    page->lines += skip;
    page->count -= skip;
    if (page->count > paging->limit) {
        page->count = paging->limit;
        go_on(paging,
              (struct line_cursor){cursor.from, .skip = skip + page->count,
                                   .window_end = page->next ? line_place_step(page->next->from, -1)
                                                            : range.last});
    }
    return true;
}

static bool read_forwards(struct paging *paging, struct line_cursor cursor, struct error *err)
{
    return paging->query->collapses
               ? read_collapsed(paging, cursor, err)
               : read_lines(paging, range_from(paging, cursor.from, 1), 1, paging->limit, err);
}

/* Lines always come oldest first, so pages are empty until the start of the tail is found. */
static bool read_tail(struct paging *paging, struct line_cursor cursor, struct error *err)
{
    struct line_page *page = paging->page;
    const struct line_range range = range_from(paging, cursor.from, -1);
    if (!(paging->query->collapses
              ? read_window(paging, range, -1, err)
              : read_lines(paging, range, -1, MIN(cursor.tail, LINES_AT_ONCE), err)))
        return false;
    keep_lines(paging, cursor.tail, -1);
    if (page->next && page->count < cursor.tail) {
        go_on(paging, (struct line_cursor){page->next->from, cursor.tail - page->count});
        page->count = 0;
        return true;
    }
    if (paging->query->after || page->count > paging->limit)
        return read_forwards(paging,
                             (struct line_cursor){page->count ? page->lines[0].place
                                                              : line_place_step(cursor.from, 1)},
                             err);
    page->next = NULL;
    return true;
}

bool lines_read_page(struct db *db, const struct line_query *query,
                     const struct line_sources *sources, struct line_page *page,
                     struct arena *arena, struct error *err)
{
    struct line_source **all = ARENA_NEW(arena, struct line_source *, sources->count);
    for (size_t i = 0; i < sources->count; i++)
        all[i] = &sources->items[i];
    const struct line_test test = {query->levels, query->matcher};
    const bool searches = test.levels || test.matcher;
    const size_t context = searches ? query->context : 0;
    SCOPED(paging) paging = {{db, arena},
                             query,
                             {all, sources->count, test, searches ? query->patience : 0},
                             ALL_LINES,
                             context ? MIN(query->limit, MOST_WITH_CONTEXT / (2 * context + 1))
                                     : query->limit,
                             page,
                             arena};
    paging.range.first.time = query->since.integer;
    paging.range.last.time = value_or(query->until, value_int(INT64_MAX)).integer;
    const struct line_range times = paging.range;
    if (query->before)
        paging.range = range_from(&paging, line_place_step(*query->before, -1), -1);
    *page = (struct line_page){.has_many_ranks = sources->has_many_ranks};

    const struct line_cursor start = {query->tail ? paging.range.last : paging.range.first,
                                      query->tail};
    const struct line_cursor cursor = query->after ? *query->after : start;
    if (!(cursor.tail ? read_tail(&paging, cursor, err) : read_forwards(&paging, cursor, err)))
        return false;
    if (!context)
        return true;
    struct line_page whole = *page;
    size_t kept;
    if (!context_add(&paging.reader, &(struct context){sources, times, test, context}, &whole,
                     &kept, arena, err))
        return false;
    keep_lines(&paging, kept, 1);
    page->lines = whole.lines;
    page->count = whole.count;
    return true;
}

bool lines_select(struct db *db, const struct line_query *query, struct line_page *page,
                  struct arena *arena, struct error *err)
{
    struct line_sources sources;
    return sources_select(db, query, &sources, arena, err) &&
           lines_read_page(db, query, &sources, page, arena, err);
}
