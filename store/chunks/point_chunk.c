#include "store/chunks/point_chunk.h"

#include <inttypes.h>

#include "store/model/progress/point_format.h"
#include "store/model/progress/thinning.h"

struct chunk point_chunk_pack(struct points points, struct arena *arena)
{
    const struct point *first = points.items, *last = first + points.count - 1;
    struct chunk chunk = {
        .position = first->step,
        .count = (int64_t)points.count,
        .type = CHUNK_POINTS,
        .source_offset = first->step,
        .source_size = last->step - first->step,
        .first_time = first->time,
        .filter = points_pack(points_outline(points, arena), arena),
        .marks = value_bytes("", 0),
        .data = points_pack(points, arena),
    };
    for (const struct point *point = first; point <= last; point++) {
        chunk.first_time = MIN(chunk.first_time, point->time);
        chunk.last_time = MAX(chunk.last_time, point->time);
    }
    chunk.stored_bytes = chunk.filter.size + chunk.data.size;
    return chunk;
}

static bool is_damaged(struct chunk_owner series, const struct chunk *chunk, struct error *err)
{
    return error_set(err, ERROR_DAMAGED,
                     "the stored points of series '%s' are damaged from step %" PRId64
                     ", in cluster '%s'",
                     series.id, chunk->position, series.cluster);
}

static bool unpack(const struct chunk *chunk, struct value packed, struct points *points,
                   struct arena *arena)
{
    return points_unpack(packed, points, arena) && points->count &&
           points->items->step == chunk->position && chunk->source_offset == chunk->position &&
           points->items[points->count - 1].step - chunk->position == chunk->source_size;
}

bool point_chunk_read(struct chunk_owner series, const struct chunk *chunk, struct points *points,
                      struct arena *arena, struct error *err)
{
    return (unpack(chunk, chunk->data, points, arena) && (int64_t)points->count == chunk->count) ||
           is_damaged(series, chunk, err);
}

bool point_chunk_read_outline(struct chunk_owner series, const struct chunk *chunk,
                              struct points *outline, struct arena *arena, struct error *err)
{
    return unpack(chunk, chunk->filter, outline, arena) || is_damaged(series, chunk, err);
}
