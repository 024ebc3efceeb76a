#pragma once

#include <stdint.h>
#include <string.h>

/* Quick, and no defence against chosen input. Results are stored, so it must never change. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

static inline uint64_t hash_text(uint64_t seed, const char *text)
{
    return hash_bytes(seed, text, strlen(text));
}
