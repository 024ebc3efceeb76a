#include "store/model/progress/periods.h"

#include <stdlib.h>

#include "store/base/encoding.h"
#include "store/base/timestamp.h"

void periods_add(struct periods *periods, struct period period, struct arena *arena)
{
    ARENA_PUSH(arena, periods->items, periods->count) = period;
}

static int by_start(const void *left, const void *right)
{
    const struct period *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void periods_join(struct periods *periods, int64_t slack)
{
    struct period *items = periods->items;
    if (periods->count < 2)
        return;
    qsort(items, periods->count, sizeof *items, by_start);
    size_t last = 0;
    for (size_t i = 1; i < periods->count; i++) {
        if (items[i].start - items[last].end <= slack)
            items[last].end = MAX(items[last].end, items[i].end);
        else
            items[++last] = items[i];
    }
    periods->count = last + 1;
}

static int shortest_first(const void *left, const void *right)
{
    const struct period *a = left, *b = right;
    const int64_t first = a->end - a->start, second = b->end - b->start;
    return first != second ? (first > second) - (first < second) : by_start(a, b);
}

int64_t periods_limit(struct periods *periods, size_t limit)
{
    struct period *items = periods->items;
    if (periods->count <= limit)
        return 0;
    SCOPED(arena) arena = {0};
    struct period *gaps = ARENA_NEW(&arena, struct period, periods->count);
    for (size_t i = 1; i < periods->count; i++)
        gaps[i - 1] = (struct period){items[i - 1].end, items[i].start};
    qsort(gaps, periods->count - 1, sizeof *gaps, shortest_first);
    const struct period longest_closed = gaps[periods->count - limit - 1];

    int64_t closed = 0;
    size_t last = 0;
    for (size_t i = 1; i < periods->count; i++) {
        const struct period gap = {items[last].end, items[i].start};
        if (shortest_first(&gap, &longest_closed) <= 0) {
            closed += gap.end - gap.start;
            items[last].end = items[i].end;
        } else {
            items[++last] = items[i];
        }
    }
    periods->count = last + 1;
    return closed;
}

int64_t periods_length(struct periods periods)
{
    int64_t length = 0;
    for (size_t i = 0; i < periods.count; i++)
        length += periods.items[i].end - periods.items[i].start;
    return length;
}

static void add_unless_empty(struct periods *periods, struct period period, struct arena *arena)
{
    if (period.start < period.end)
        periods_add(periods, period, arena);
}

struct periods periods_within(struct periods periods, struct period whole, struct arena *arena)
{
    struct periods shared = {0};
    for (size_t i = 0; i < periods.count; i++) {
        const struct period own = periods.items[i];
        add_unless_empty(
            &shared, (struct period){MAX(own.start, whole.start), MIN(own.end, whole.end)}, arena);
    }
    return shared;
}

struct periods periods_outside(struct periods periods, struct period whole, struct arena *arena)
{
    struct periods left = {0};
    for (size_t i = 0; i < periods.count && periods.items[i].start < whole.end; i++) {
        add_unless_empty(&left, (struct period){whole.start, periods.items[i].start}, arena);
        whole.start = MAX(whole.start, periods.items[i].end);
    }
    add_unless_empty(&left, whole, arena);
    return left;
}

void periods_pack(struct buffer *out, struct periods periods)
{
    varint_put(out, periods.count);
    for (size_t i = 0; i < periods.count; i++) {
        varint_put(out, (uint64_t)(periods.items[i].start - (i ? periods.items[i - 1].end : 0)));
        varint_put(out, (uint64_t)(periods.items[i].end - periods.items[i].start));
    }
}

static int64_t scan_later(struct scanner *in, int64_t time)
{
    const uint64_t later = varint_scan(in);
    in->failed |= later >= (uint64_t)(TIME_MAX - time);
    return in->failed ? time : time + (int64_t)later;
}

struct periods periods_unpack(struct scanner *in, struct arena *arena)
{
    struct periods periods = {0};
    struct period period = {0};
    for (uint64_t left = varint_scan(in); left && !in->failed; left--) {
        period.start = scan_later(in, period.end);
        period.end = scan_later(in, period.start);
        periods_add(&periods, period, arena);
    }
    return in->failed ? (struct periods){0} : periods;
}
