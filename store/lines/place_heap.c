#include "store/lines/place_heap.h"

#include <stdlib.h>

int line_place_compare(const struct line_place *a, const struct line_place *b)
{
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->tie != b->tie)
        return a->tie < b->tie ? -1 : 1;
    if (a->log != b->log)
        return a->log < b->log ? -1 : 1;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->part > b->part) - (a->part < b->part);
}

void place_heap_release(struct place_heap *heap)
{
    free((void *)heap->items);
}

static bool is_above(const struct place_heap *heap, const struct line_place *a,
                     const struct line_place *b)
{
    return heap->sign * line_place_compare(a, b) < 0;
}

void place_heap_push(struct place_heap *heap, struct line_place *item)
{
    if (heap->count == heap->capacity) {
        heap->capacity = MAX(2 * heap->capacity, 16);
        heap->items =
            (struct line_place **)heap_resize((void *)heap->items, heap->capacity * sizeof(void *));
    }
    size_t at = heap->count++;
    for (; at && is_above(heap, item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

void *place_heap_pop(struct place_heap *heap)
{
    struct line_place *top = heap->items[0], *item = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child +=
            child + 1 < heap->count && is_above(heap, heap->items[child + 1], heap->items[child]);
        if (!is_above(heap, heap->items[child], item))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = item;
    return top;
}
