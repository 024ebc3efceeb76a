/* Packed points are refused or valid, even with a checksum that fits. Any valid points come back
 * from packing exactly, and thinning keeps their ends. */
#include "tests/fuzz/fuzz.h"

#include "store/base/hash.h"
#include "store/model/progress/point_format.h"
#include "store/model/progress/thinning.h"

static void assert_they_survive(struct points points, struct arena *arena)
{
    struct points again;
    assert_true(points_unpack(points_pack(points, arena), &again, arena));
    assert_int_equal(again.count, points.count);
    if (!points.count)
        return;
    assert_memory_equal(again.items, points.items, points.count * sizeof *points.items);

    const int64_t count = (int64_t)points.count, limit = 2 + points.items->step % 20;
    struct thinning thinning = thinning_start(count, limit, true, arena);
    thinning_add(&thinning, points, count);
    const struct points kept = thinning_finish(&thinning);
    assert_in_range(kept.count, 1, limit);
    assert_int_equal(point_compare(kept.items, points.items), 0);
    assert_int_equal(point_compare(&kept.items[kept.count - 1], &points.items[count - 1]), 0);
}

static void take_as_packed(const char *data, size_t size, struct arena *arena)
{
    SCOPED(buffer) packed = {0};
    const uint64_t checksum = hash_bytes(0, data, size);
    buffer_append(&packed, data, size);
    for (size_t i = 0; i < sizeof(uint32_t); i++)
        buffer_put(&packed, (char)(checksum >> 8 * i));
    struct points points;
    if (points_unpack(value_bytes(packed.data, packed.size), &points, arena))
        assert_they_survive(points, arena);
}

static void take_as_points(const char *data, size_t size, struct arena *arena)
{
    const size_t count = MIN(size / sizeof(struct point), MAX_PACKED_POINTS);
    struct points points = {ARENA_NEW(arena, struct point, count), count};
    for (size_t i = 0; i < count; i++) {
        struct point *point = memcpy(&points.items[i], data + i * sizeof *point, sizeof *point);
        point->step = (int64_t)((uint64_t)point->step % (MAX_STEP + 1));
        point->time = 1 + (int64_t)((uint64_t)point->time % (TIME_MAX - 1));
    }
    points_normalise(&points);
    assert_they_survive(points, arena);
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    take_as_packed(data, size, arena);
    take_as_points(data, size, arena);
}
