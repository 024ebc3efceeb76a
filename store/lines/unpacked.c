#include "store/lines/unpacked.h"

#include <inttypes.h>

#include "store/model/logs/line_walk.h"

void unpacked_release(struct unpacked *unpacked)
{
    arena_release(&unpacked->arena);
    *unpacked = (struct unpacked){0};
}

bool unpacked_holds(const struct unpacked *unpacked, struct chunk_owner log, int64_t line)
{
    const struct chunk *chunk = &unpacked->chunk;
    return unpacked->log.id == log.id && line >= chunk->position &&
           line - chunk->position < chunk->count;
}

bool unpacked_read(struct db *db, struct unpacked *unpacked, struct chunk_owner log, int64_t line,
                   struct error *err)
{
    const struct chunk *chunk;
    unpacked_release(unpacked);
    if (!chunks_find(db, log, line, &chunk, &unpacked->arena, err))
        return false;
    if (!chunk || line - chunk->position >= chunk->count)
        return error_set(err, ERROR_DAMAGED,
                         "line %" PRId64 " of log '%s' is not stored, in cluster '%s'", line + 1,
                         log.id, log.cluster);
    if (!log_chunk_read(log, chunk, &unpacked->text, &unpacked->arena, err))
        return false;
    unpacked->log = log;
    unpacked->chunk = *chunk;
    return true;
}

void unpacked_index(struct unpacked *unpacked)
{
    const struct chunk *chunk = &unpacked->chunk;
    if (unpacked->lines)
        return;
    const size_t most = MIN((size_t)chunk->count, unpacked->text.size);
    unpacked->lines = ARENA_NEW(&unpacked->arena, struct raw_line, most);
    struct line_walk walk = {&unpacked->text, chunk->first_time};
    while (unpacked->count < most && line_walk_next(&walk))
        unpacked->lines[unpacked->count++] =
            (struct raw_line){(uint32_t)walk.at, (uint32_t)walk.size,
                              MIN(walk.time, chunk->last_time), walk.stamp.time, walk.stamp.level};
}

size_t unpacked_line_at(const struct unpacked *unpacked, size_t at)
{
    size_t low = 0, high = unpacked->count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(unpacked->lines[middle].at <= at ? &low : &high) = middle;
    }
    return low;
}
