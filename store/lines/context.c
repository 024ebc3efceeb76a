#include "store/lines/context.h"

#include <stdlib.h>

#include "store/lines/matcher.h"

enum { MOST_BYTES = 32 << 20 };

struct side {
    struct line *lines; /* oldest first */
    size_t count;
};

struct hunk {
    const struct line *match;
    struct line_source *source;
    struct side before, after;
};

/* The lines next to the match, as far as another match. */
static bool read_side(struct line_reader *reader, const struct context *context,
                      const struct hunk *hunk, int sign, struct side *side, struct arena *arena,
                      struct error *err)
{
    struct line_source *const process[] = {hunk->source, hunk->source->counterpart};
    struct line_range range = context->range;
    *(sign > 0 ? &range.first : &range.last) = line_place_step(hunk->match->place, sign);
    SCOPED(nearest) nearest = nearest_new(range, sign, context->size * (sign > 0 ? 1 : 2));
    if (!merge_lines(reader, &(struct line_merge){process, process[1] ? 2 : 1}, &nearest, err))
        return false;
    SCOPED(arena) scratch = {0};
    struct line *lines;
    const size_t count = nearest_take(&nearest, &lines, &scratch);
    if (context->test.matcher)
        matcher_start_clock(context->test.matcher);
    size_t between = 0;
    bool is_match = false;
    for (; between < count && !is_match; between += !is_match)
        if (!line_test_apply(context->test, &lines[sign > 0 ? between : count - 1 - between],
                             &is_match, err))
            return false;
    if (is_match && sign < 0)
        between -= MIN(between, context->size);

    side->count = MIN(between, context->size);
    side->lines = ARENA_NEW(arena, struct line, side->count);
    for (size_t i = 0; i < side->count; i++) {
        struct line *line = &side->lines[i];
        *line = lines[sign > 0 ? i : count - side->count + i];
        line->text = value_copy(arena, line->text);
        line->is_context = true;
    }
    return true;
}

static int by_process(const void *first, const void *second)
{
    const struct hunk *a = *(const struct hunk *const *)first,
                      *b = *(const struct hunk *const *)second;
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return (a > b) - (a < b);
}

/* Log by log, so that each chunk is unpacked about once. It stops once they are too large. */
static bool read_hunks(struct line_reader *reader, const struct context *context,
                       struct hunk *hunks, size_t count, bool *do_fit, struct arena *arena,
                       struct error *err)
{
    struct hunk **order = ARENA_NEW(arena, struct hunk *, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &hunks[i];
    qsort((void *)order, count, sizeof(struct hunk *), by_process);
    size_t done = 0;
    for (; done < count && (!done || arena->size < MOST_BYTES); done++)
        if (!read_side(reader, context, order[done], -1, &order[done]->before, arena, err) ||
            !read_side(reader, context, order[done], 1, &order[done]->after, arena, err))
            return false;
    *do_fit = done == count;
    return true;
}

static void add_lines(struct line_page *page, const struct line *lines, size_t count,
                      struct arena *arena)
{
    for (size_t i = 0; i < count; i++) {
        struct line line = lines[i];
        line.text = value_copy(arena, line.text);
        ARENA_PUSH(arena, page->lines, page->count) = line;
    }
}

bool context_add(struct line_reader *reader, const struct context *context, struct line_page *page,
                 size_t *kept, struct arena *arena, struct error *err)
{
    for (*kept = page->count; *kept; *kept = (*kept + 3) / 4) {
        SCOPED(arena) scratch = {0};
        const struct line *matches = page->lines;
        struct hunk *hunks = ARENA_NEW(&scratch, struct hunk, *kept);
        for (size_t i = 0; i < *kept; i++)
            hunks[i] = (struct hunk){&matches[i], source_of_line(context->sources, &matches[i])};
        bool do_fit;
        if (!read_hunks(reader, context, hunks, *kept, &do_fit, &scratch, err))
            return false;
        if (!do_fit)
            continue;
        page->lines = NULL;
        page->count = 0;
        for (const struct hunk *hunk = hunks; hunk < hunks + *kept; hunk++) {
            add_lines(page, hunk->before.lines, hunk->before.count, arena);
            add_lines(page, hunk->match, 1, arena);
            add_lines(page, hunk->after.lines, hunk->after.count, arena);
        }
        break;
    }
    return true;
}
