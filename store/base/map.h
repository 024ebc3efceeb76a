/* A hash table from bytes to pointers, held in an arena. It remembers the order of its entries. */
#pragma once

#include <stdint.h>

#include "store/base/arena.h"

struct map_entry {
    const char *key;
    size_t key_size;
    void *value;
    struct map_entry *next; /* the one added after it */
    struct map_entry *same_bucket;
    uint64_t hash;
};

/* All zeroes is an empty map. */
struct map {
    struct map_entry *first, *last;
    struct map_entry **buckets;
    size_t count, bucket_count;
};

/* The key's entry. A new one has its own copy of the key, and a NULL value. */
struct map_entry *map_entry(struct map *map, struct arena *arena, const void *key, size_t key_size);

/* The key's entry, or NULL. */
struct map_entry *map_find(const struct map *map, const void *key, size_t key_size);
