#include "store/base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_BLOCK = 8 << 10, LARGEST_BLOCK = 64 << 10, SMALLEST_ARRAY = 4 };

struct arena_block {
    struct arena_block *older;
    size_t capacity, used;
    alignas(int64_t) char bytes[];
};

void *heap_check(void *memory)
{
    if (!memory) {
        fputs("runledger: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *heap_alloc(size_t size)
{
    return heap_check(calloc(1, MAX(size, 1)));
}

void *heap_resize(void *memory, size_t size)
{
    return heap_check(realloc(memory, MAX(size, 1)));
}

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
    const size_t usual = MIN(MAX(arena->size, SMALLEST_BLOCK), LARGEST_BLOCK);
    const size_t capacity = MAX(needed, usual);
    struct arena_block *block = heap_resize(NULL, sizeof *block + capacity);
    *block = (struct arena_block){.older = arena->newest, .capacity = capacity};
    ASAN_POISON_MEMORY_REGION(block->bytes, capacity);
    return arena->newest = block;
}

static void *take(struct arena *arena, size_t size)
{
    const size_t padded = (size + alignof(int64_t) - 1) & ~(alignof(int64_t) - 1);
    struct arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < padded)
        block = add_block(arena, padded);
    void *memory = block->bytes + block->used;
    block->used += padded;
    arena->size += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = take(arena, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = take(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_extend(struct arena *arena, void *items, size_t count, size_t item_size)
{
    /* Capacities are powers of two, so the count alone tells when the array may be full. */
    if (!items)
        return take(arena, SMALLEST_ARRAY * item_size);
    if (count < SMALLEST_ARRAY || (count & (count - 1)) != 0)
        return items;
    return memcpy(take(arena, 2 * count * item_size), items, count * item_size);
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = arena->newest;
    if (!kept || kept->capacity > LARGEST_BLOCK) {
        arena_release(arena);
        return;
    }
    arena->newest = kept->older;
    arena_release(arena);
    kept->older = NULL;
    kept->used = 0;
    ASAN_POISON_MEMORY_REGION(kept->bytes, kept->capacity);
    arena->newest = kept;
}

void arena_release(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    arena->size = 0;
}
