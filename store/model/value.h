/* What a field holds. Text is borrowed, and ends in a NUL that `size` does not count. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "store/base/arena.h"

enum value_type { VALUE_NULL, VALUE_INT, VALUE_REAL, VALUE_TEXT, VALUE_BYTES };

/* All zeroes is null. */
struct value {
    enum value_type type;
    uint32_t size;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

static inline struct value value_null(void)
{
    return (struct value){0};
}

static inline struct value value_int(int64_t integer)
{
    return (struct value){VALUE_INT, .integer = integer};
}

static inline struct value value_real(double real)
{
    return (struct value){VALUE_REAL, .real = real};
}

/* Null for NULL. */
static inline struct value value_text(const char *text)
{
    return text ? (struct value){VALUE_TEXT, (uint32_t)strlen(text), .text = text} : value_null();
}

static inline struct value value_bytes(const char *bytes, size_t size)
{
    return (struct value){VALUE_BYTES, (uint32_t)size, .text = bytes};
}

static inline struct value value_text_copy(struct arena *arena, const char *text, size_t size)
{
    return (struct value){VALUE_TEXT, (uint32_t)size, .text = arena_copy(arena, text, size)};
}

static inline bool value_is_set(struct value value)
{
    return value.type != VALUE_NULL;
}

static inline struct value value_or(struct value value, struct value fallback)
{
    return value_is_set(value) ? value : fallback;
}

static inline bool value_has_bytes(struct value value)
{
    return value.type == VALUE_TEXT || value.type == VALUE_BYTES;
}

static inline bool value_equal(struct value a, struct value b)
{
    if (a.type != b.type || a.size != b.size)
        return false;
    if (value_has_bytes(a))
        return a.text == b.text || memcmp(a.text, b.text, a.size) == 0;
    return a.type == VALUE_REAL ? a.real == b.real : a.integer == b.integer;
}

static inline struct value value_copy(struct arena *arena, struct value value)
{
    if (value_has_bytes(value))
        value.text = arena_copy(arena, value.text, value.size);
    return value;
}

/* Of two that have the same type, or are null. Text goes by its bytes, and nulls last. */
int value_compare(struct value a, struct value b);
bool values_equal(const struct value *a, const struct value *b, size_t count);

struct buffer;
struct scanner;

/* A compact form that carries its type. It is part of the stored format. */
void value_pack(struct buffer *out, struct value value);
struct value value_unpack(struct scanner *in, struct arena *arena);
