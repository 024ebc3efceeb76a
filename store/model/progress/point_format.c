/* The format is a varint with the count, the first point's step and time, then blocks of up to 256
 * points, and last four bytes of hash_bytes() of all that, lowest first.
 *
 * A block has four columns: the differences of the steps, those of the times, the signs of the
 * values, and their other bits. A column is its least number (zigzag) and a unit (a varint; 0 if
 * all are equal), then a byte with a width, and for each number how many units it is above the
 * least, in that many bits, lowest first. So a steady step costs nothing, and neither do the zeroes
 * that end a float32 or a time in milliseconds. A general compressor finds nothing more in such
 * noise. */
#include "store/model/progress/point_format.h"

#include "store/base/encoding.h"
#include "store/base/hash.h"

enum { BLOCK = 256, CHECKSUM_SIZE = 4, HALF = 32 };
enum { STEPS, TIMES, SIGNS, MAGNITUDES, COLUMN_COUNT };
#define SIGN_BIT (UINT64_C(1) << 63)

/* Holds fewer than eight bits between calls, each of which moves up to HALF. */
struct bits {
    uint64_t pending;
    unsigned count;
};

static void put_bits(struct bits *bits, char **out, uint64_t number, unsigned width)
{
    bits->pending |= (number & ((UINT64_C(1) << width) - 1)) << bits->count;
    for (bits->count += width; bits->count >= 8; bits->count -= 8, bits->pending >>= 8)
        *(*out)++ = (char)bits->pending;
}

static uint64_t take_bits(struct bits *bits, const char **in, unsigned width)
{
    for (; bits->count < width; bits->count += 8)
        bits->pending |= (uint64_t)(uint8_t) * (*in)++ << bits->count;
    const uint64_t number = bits->pending & ((UINT64_C(1) << width) - 1);
    bits->pending >>= width;
    bits->count -= width;
    return number;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void pack_column(struct buffer *out, const int64_t *numbers, size_t count)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, numbers[i]);
        greatest = MAX(greatest, numbers[i]);
    }
    const uint64_t range = (uint64_t)greatest - (uint64_t)least;
    uint64_t unit = range;
    for (size_t i = 0; i < count && unit > 1; i++)
        unit = common_divisor((uint64_t)numbers[i] - (uint64_t)least, unit);
    zigzag_put(out, least);
    varint_put(out, unit);
    if (!unit)
        return;

    const unsigned width = 64 - (unsigned)__builtin_clzll(range / unit), low = MIN(width, HALF);
    buffer_put(out, (char)width);
    const size_t size = (count * width + 7) / 8;
    char *next = buffer_reserve(out, size);
    struct bits bits = {0};
    for (size_t i = 0; i < count; i++) {
        const uint64_t above = (uint64_t)numbers[i] - (uint64_t)least;
        const uint64_t units = unit == 1 ? above : above / unit;
        put_bits(&bits, &next, units, low);
        put_bits(&bits, &next, units >> low, width - low);
    }
    if (bits.count)
        *next = (char)bits.pending;
    out->size += size;
}

static bool unpack_column(struct scanner *in, uint64_t *numbers, size_t count)
{
    const uint64_t least = (uint64_t)zigzag_scan(in), unit = varint_scan(in);
    const uint64_t width = unit ? varint_scan(in) : 0;
    const char *next = width <= 64 ? bytes_scan(in, (count * width + 7) / 8) : NULL;
    if (!next || in->failed)
        return false;
    const unsigned low = (unsigned)MIN(width, HALF);
    struct bits bits = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t units = take_bits(&bits, &next, low);
        units |= take_bits(&bits, &next, (unsigned)width - low) << low;
        numbers[i] = least + units * unit;
    }
    return true;
}

/* The first point has none before it. A copy of the difference after it keeps its column narrow. */
static void pack_block(struct buffer *out, struct points points, size_t first, size_t count)
{
    int64_t columns[COLUMN_COUNT][BLOCK];
    for (size_t i = 0; i < count; i++) {
        const size_t later = MIN(MAX(first + i, 1), points.count - 1);
        const struct point *after = &points.items[later], *before = after - (later > 0);
        const uint64_t bits = bits_of_real(points.items[first + i].value);
        columns[STEPS][i] = after->step - before->step;
        columns[TIMES][i] = after->time - before->time;
        columns[SIGNS][i] = bits >= SIGN_BIT;
        columns[MAGNITUDES][i] = (int64_t)(bits & ~SIGN_BIT);
    }
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        pack_column(out, columns[column], count);
}

static bool unpack_block(struct scanner *in, struct points points, size_t first, size_t count)
{
    uint64_t columns[COLUMN_COUNT][BLOCK];
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        if (!unpack_column(in, columns[column], count))
            return false;
    for (size_t i = 0; i < count; i++) {
        struct point *point = &points.items[first + i];
        point->value = real_of_bits(columns[SIGNS][i] << 63 | columns[MAGNITUDES][i]);
        if (first + i) {
            point->step = (int64_t)((uint64_t)point[-1].step + columns[STEPS][i]);
            point->time = (int64_t)((uint64_t)point[-1].time + columns[TIMES][i]);
        }
        if (!point_is_valid(point) || (first + i && point_compare(point - 1, point) >= 0))
            return false;
    }
    return true;
}

struct value points_pack(struct points points, struct arena *arena)
{
    SCOPED(buffer) out = {0};
    varint_put(&out, points.count);
    if (points.count) {
        varint_put(&out, (uint64_t)points.items->step);
        varint_put(&out, (uint64_t)points.items->time);
    }
    for (size_t first = 0; first < points.count; first += BLOCK)
        pack_block(&out, points, first, MIN(points.count - first, BLOCK));
    const uint64_t checksum = hash_bytes(0, out.data, out.size);
    for (size_t i = 0; i < CHECKSUM_SIZE; i++)
        buffer_put(&out, (char)(checksum >> 8 * i));
    return value_bytes(arena_copy(arena, out.data, out.size), out.size);
}

bool points_unpack(struct value packed, struct points *points, struct arena *arena)
{
    *points = (struct points){0};
    if (packed.size <= CHECKSUM_SIZE)
        return false;
    struct scanner in = {packed.text, packed.text + packed.size - CHECKSUM_SIZE};
    const uint64_t checksum = hash_bytes(0, packed.text, packed.size - CHECKSUM_SIZE);
    for (size_t i = 0; i < CHECKSUM_SIZE; i++)
        if (in.end[i] != (char)(checksum >> 8 * i))
            return false;
    const uint64_t count = varint_scan(&in);
    if (count > MAX_PACKED_POINTS)
        return false;
    const struct points found = {ARENA_NEW(arena, struct point, count), count};
    if (count) {
        found.items->step = (int64_t)varint_scan(&in);
        found.items->time = (int64_t)varint_scan(&in);
    }
    for (size_t first = 0; first < count; first += BLOCK)
        if (!unpack_block(&in, found, first, MIN(count - first, BLOCK)))
            return false;
    if (in.failed || in.next != in.end)
        return false;
    *points = found;
    return true;
}
