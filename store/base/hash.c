#include "store/base/hash.h"

#include <endian.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    const char *next = bytes;
    uint64_t hash = mix(seed, size), word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, le64toh(word));
    }
    for (word = 0; size;)
        word = word << 8 | (uint8_t)next[--size];
    return mix(mix(hash, word), 0);
}
