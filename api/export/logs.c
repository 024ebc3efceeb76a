#include "api/export/logs.h"

#include "api/events/envelope.h"
#include "api/events/export_event.h"
#include "store/model/kinds.h"

enum { BYTES_PER_PART = 1 << 20 };

/* Chunks may have been merged since the part before. An import leaves out what then overlaps. */
bool export_log_part(struct db *db, const struct record *log, int64_t *line,
                     enum event_format format, struct mapping *mapping, struct buffer *out,
                     struct error *err)
{
    const int64_t line_count = log->values[LOG_LINE_COUNT].integer;
    const size_t enough = out->size + BYTES_PER_PART,
                 size = log_kind.field_count * sizeof *log->values;
    struct export_item item = {
        {&log_kind, .time = log->values[LOG_LAST_WRITE_TIME].integer,
         .values = memcpy(arena_alloc(mapping->arena, size), log->values, size)}};
    item.report.values[LOG_BOOKMARK] = value_null();
    do {
        if (!chunks_find(db, chunk_owner_of(log), *line, &item.chunk, mapping->arena, err))
            return false;
        envelope_write(mapping, format, export_event_write(&item, (size_t)*line, mapping), out);
        const int64_t next = item.chunk ? item.chunk->position + item.chunk->count : 0;
        *line = next > *line && next < line_count ? next : 0;
    } while (*line && out->size < enough);
    return true;
}
