/* A part of a series as a chunk. Its position is its first step, and its source is the span of its
 * steps. All points of a step are in one chunk. Its filter is its outline (see thinning.h), so that
 * a chart of a long series unpacks none of them. */
#pragma once

#include "store/chunks/chunks.h"
#include "store/model/progress/point.h"

/* A chunk has more only to finish a step. */
enum { POINTS_PER_CHUNK = 4096 };

/* Of at least one point. */
struct chunk point_chunk_pack(struct points points, struct arena *arena);

static inline int64_t point_chunk_last_step(const struct chunk *chunk)
{
    return chunk->source_offset + chunk->source_size;
}

/* Both may be ERROR_DAMAGED. */
bool point_chunk_read(struct chunk_owner series, const struct chunk *chunk, struct points *points,
                      struct arena *arena, struct error *err);
bool point_chunk_read_outline(struct chunk_owner series, const struct chunk *chunk,
                              struct points *outline, struct arena *arena, struct error *err);
