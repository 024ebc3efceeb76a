/* Things that have a place, of which the first or the last is at hand. */
#pragma once

#include "store/lines/lines.h"

/* Each item starts with its place. All zeroes but the sign is empty. */
struct place_heap {
    int sign; /* 1: the top is the first; -1: the last */
    struct line_place **items;
    size_t count, capacity;
};

/* It does not own the items. */
void place_heap_release(struct place_heap *heap);
void place_heap_push(struct place_heap *heap, struct line_place *item);
void *place_heap_pop(struct place_heap *heap);
