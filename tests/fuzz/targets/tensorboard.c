/* A file gives the same whether it is read at once or as it grows. No fuzzer finds a checksum, so
 * the input is also read as the data of one sound record. */
#include "tests/fuzz/fuzz.h"

#include <endian.h>

#include "api/trainers/tensorboard.h"
#include "store/base/hash.h"

static void take_scalar(void *hash, const struct tensorboard_scalar *scalar)
{
    assert_in_range(scalar->time, 0, TIME_MAX - 1);
    *(uint64_t *)hash = hash_text(*(uint64_t *)hash + (uint64_t)scalar->step, scalar->tag);
}

static void note_damage(void *hash, int64_t offset)
{
    *(uint64_t *)hash = hash_bytes(*(uint64_t *)hash, &offset, sizeof offset);
}

static uint64_t read_in_parts(const char *data, size_t size, size_t part)
{
    uint64_t hash = 0;
    const struct tensorboard_listener listener = {take_scalar, note_damage, &hash};
    struct tensorboard_place place = {0};
    for (size_t end = 0; end < size;) {
        end = MIN(end + part, size);
        if ((size_t)place.offset <= end)
            tensorboard_read(&place, data + place.offset, end - (size_t)place.offset, &listener);
    }
    return hash;
}

static void put_checked(struct buffer *out, const void *bytes, size_t size)
{
    const uint32_t checksum = htole32(tensorboard_checksum(bytes, size));
    buffer_append(out, bytes, size);
    buffer_append(out, &checksum, sizeof checksum);
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    assert_int_equal(read_in_parts(data, size, size), read_in_parts(data, size, 7));

    SCOPED(buffer) record = {0};
    put_checked(&record, &(uint64_t){htole64(size)}, sizeof(uint64_t));
    put_checked(&record, data, size);
    assert_int_equal(read_in_parts(record.data, record.size, record.size),
                     read_in_parts(record.data, record.size, 7));
}
