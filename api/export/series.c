#include "api/export/series.h"

#include "api/events/envelope.h"
#include "api/events/export_event.h"
#include "store/chunks/point_chunk.h"
#include "store/model/kinds.h"

enum { CHUNKS_PER_PART = 16 };

/* Chunks may have been merged since the part before. An import leaves out what then comes twice. */
bool export_series_part(struct db *db, const struct record *series, int64_t *step,
                        enum event_format format, struct mapping *mapping, struct buffer *out,
                        struct error *err)
{
    const struct chunk_query query = {
        chunk_owner_of(series), *step, INT64_MAX, CHUNK_DATA, CHUNKS_PER_PART, .holds_from = true};
    struct chunks chunks;
    if (!chunks_select(db, &query, &chunks, mapping->arena, err))
        return false;
    const size_t size = series_kind.field_count * sizeof *series->values;
    struct export_item item = {
        {&series_kind, .time = series->sort_time,
         .values = memcpy(arena_alloc(mapping->arena, size), series->values, size)}};
    /* With no attempt named at all, an import would look for one. */
    item.report.values[SERIES_ATTEMPT_ID] =
        value_or(series->values[SERIES_ATTEMPT_ID], value_text(""));
    for (size_t i = 0; i < chunks.count; i++) {
        SCOPED(arena) arena = {0};
        struct points points;
        item.chunk = &chunks.items[i];
        if (point_chunk_last_step(item.chunk) < *step)
            continue;
        if (!point_chunk_read(query.owner, item.chunk, &points, &arena, err))
            return false;
        envelope_write(mapping, format,
                       export_event_write(&item, (size_t)item.chunk->position, mapping), out);
        *step = point_chunk_last_step(item.chunk) + 1;
    }
    if (chunks.count < CHUNKS_PER_PART)
        *step = 0;
    return true;
}
