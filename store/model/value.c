#include "store/model/value.h"

#include "store/base/encoding.h"

enum { TYPE_BITS = 3 };

int value_compare(struct value a, struct value b)
{
    if (a.type != b.type)
        return a.type > b.type ? -1 : 1;
    if (a.type == VALUE_TEXT)
        return strcmp(a.text, b.text);
    return a.type == VALUE_REAL ? (a.real > b.real) - (a.real < b.real)
                                : (a.integer > b.integer) - (a.integer < b.integer);
}

bool values_equal(const struct value *a, const struct value *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!value_equal(a[i], b[i]))
            return false;
    return true;
}

void value_pack(struct buffer *out, struct value value)
{
    varint_put(out, (uint64_t)value.size << TYPE_BITS | value.type);
    if (value_has_bytes(value))
        buffer_append(out, value.text, value.size);
    else if (value_is_set(value))
        zigzag_put(out, value.integer); /* a real travels as its bits */
}

struct value value_unpack(struct scanner *in, struct arena *arena)
{
    const uint64_t head = varint_scan(in);
    struct value value = {.type = (enum value_type)(head & ((1U << TYPE_BITS) - 1))};
    if (value_has_bytes(value)) {
        value.size = (uint32_t)(head >> TYPE_BITS);
        value.text = bytes_scan(in, head >> TYPE_BITS);
    } else if (value_is_set(value)) {
        value.integer = zigzag_scan(in);
    }
    in->failed |= value.type > VALUE_BYTES;
    return in->failed ? value_null() : value_copy(arena, value);
}
