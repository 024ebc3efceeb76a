#include "store/base/map.h"

#include "store/base/hash.h"

static void link_to_bucket(struct map *map, struct map_entry *entry)
{
    struct map_entry **bucket = &map->buckets[entry->hash & (map->bucket_count - 1)];
    entry->same_bucket = *bucket;
    *bucket = entry;
}

static void grow(struct map *map, struct arena *arena)
{
    map->bucket_count = MAX(4 * map->bucket_count, 16);
    map->buckets = ARENA_NEW(arena, struct map_entry *, map->bucket_count);
    for (struct map_entry *entry = map->first; entry; entry = entry->next)
        link_to_bucket(map, entry);
}

static struct map_entry *find(const struct map *map, uint64_t hash, const void *key,
                              size_t key_size)
{
    struct map_entry *entry = map->count ? map->buckets[hash & (map->bucket_count - 1)] : NULL;
    for (; entry; entry = entry->same_bucket)
        if (entry->hash == hash && entry->key_size == key_size &&
            memcmp(entry->key, key, key_size) == 0)
            return entry;
    return NULL;
}

struct map_entry *map_find(const struct map *map, const void *key, size_t key_size)
{
    return find(map, hash_bytes(0, key, key_size), key, key_size);
}

struct map_entry *map_entry(struct map *map, struct arena *arena, const void *key, size_t key_size)
{
    const uint64_t hash = hash_bytes(0, key, key_size);
    struct map_entry *entry = find(map, hash, key, key_size);
    if (entry)
        return entry;

    if (map->count == map->bucket_count)
        grow(map, arena);
    entry = ARENA_NEW(arena, struct map_entry, 1);
    entry->key = arena_copy(arena, key, key_size);
    entry->key_size = key_size;
    entry->hash = hash;
    link_to_bucket(map, entry);
    *(map->last ? &map->last->next : &map->first) = entry;
    map->last = entry;
    map->count++;
    return entry;
}
