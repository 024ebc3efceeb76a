#include "store/admin/check_series.h"

#include <inttypes.h>

#include "store/chunks/point_chunk.h"
#include "store/model/kinds.h"

enum { CHUNKS_PER_PAGE = 16 };

bool check_series(struct db *db, const struct record *series, struct error *err)
{
    struct chunk_query query = {chunk_owner_of(series), 0, INT64_MAX, CHUNK_DATA, CHUNKS_PER_PAGE};
    int64_t count = 0;
    for (size_t found = CHUNKS_PER_PAGE; found == CHUNKS_PER_PAGE;) {
        SCOPED(arena) arena = {0};
        struct chunks page;
        if (!chunks_select(db, &query, &page, &arena, err))
            return false;
        found = page.count;
        for (size_t i = 0; i < page.count; i++) {
            const struct chunk *chunk = &page.items[i];
            struct points points;
            if (!point_chunk_read_outline(query.owner, chunk, &points, &arena, err) ||
                !point_chunk_read(query.owner, chunk, &points, &arena, err))
                return false;
            count += chunk->position >= query.from ? chunk->count : 0;
            query.from = point_chunk_last_step(chunk) + 1;
        }
    }
    return count == series->values[SERIES_COUNT].integer ||
           error_set(err, ERROR_DAMAGED,
                     "series '%s' has %" PRId64 " points stored in order, of %" PRId64
                     ", in cluster '%s'",
                     record_id(series), count, series->values[SERIES_COUNT].integer,
                     record_cluster(series));
}
