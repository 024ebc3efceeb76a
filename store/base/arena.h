/* Memory that lives as long as one request, batch or transaction, and is freed in one go.
 * Input is bounded at the door, so running out of memory aborts. */
#pragma once

#include <stddef.h>

#include "store/base/macros.h"

/* All zeroes is an empty arena. */
struct arena {
    struct arena_block *newest;
    size_t size; /* bytes handed out */
};

/* Zeroed, and aligned for any of our types. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* Copies `size` bytes and adds a NUL. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Makes room for one more item in an array that started as NULL and only ever grew this way. */
void *arena_extend(struct arena *arena, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* Adds an item to such an array, and is that item: ARENA_PUSH(arena, list, count) = item; */
#define ARENA_PUSH(arena, items, count)                                           \
    (*((items) = arena_extend(arena, items, count, sizeof(__typeof__(*(items)))), \
       &(items)[(count)++]))

/* Frees everything, but keeps one block for the next use. */
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);

/* calloc and realloc for what outlives an arena. They abort rather than fail. */
void *heap_check(void *memory); /* for what a library allocated */
void *heap_alloc(size_t size) __attribute__((returns_nonnull));
void *heap_resize(void *memory, size_t size) __attribute__((returns_nonnull));
