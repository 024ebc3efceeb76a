#include "store/admin/check_logs.h"

#include <inttypes.h>

#include "store/chunks/log_chunk.h"
#include "store/model/kinds.h"

enum { CHUNKS_PER_PAGE = 16 };

/* `sum` has the figures of those before, and gets those of the page. */
static bool check_page(struct chunk_owner log, struct chunks page, struct chunk *sum,
                       struct error *err)
{
    for (const struct chunk *chunk = page.items; chunk < page.items + page.count; chunk++) {
        SCOPED(arena) arena = {0};
        struct log_text text;
        if (!log_chunk_read(log, chunk, &text, &arena, err))
            return false;
        if (chunk->position != sum->count || chunk->source_offset != sum->source_size ||
            chunk->count <= 0)
            return error_set(err, ERROR_DAMAGED,
                             "log '%s' lacks its text from line %" PRId64 ", in cluster '%s'",
                             log.id, sum->count + 1, log.cluster);
        sum->count += chunk->count;
        sum->source_size += chunk->source_size;
        sum->size += chunk->size;
    }
    return true;
}

bool check_log(struct db *db, const struct record *log, struct error *err)
{
    struct chunk_query query = {chunk_owner_of(log), 0, INT64_MAX, CHUNK_DATA, CHUNKS_PER_PAGE};
    struct chunk sum = {0};
    for (size_t found = CHUNKS_PER_PAGE; found == CHUNKS_PER_PAGE; query.from = sum.count) {
        SCOPED(arena) arena = {0};
        struct chunks page;
        if (!chunks_select(db, &query, &page, &arena, err) ||
            !check_page(query.owner, page, &sum, err))
            return false;
        found = page.count;
    }
    const struct value *values = log->values;
    return (sum.count == values[LOG_LINE_COUNT].integer &&
            sum.source_size == values[LOG_SIZE].integer &&
            sum.size == values[LOG_TEXT_BYTES].integer) ||
           error_set(err, ERROR_DAMAGED,
                     "log '%s' has %" PRId64 " lines stored, of %" PRId64 ", in cluster '%s'",
                     record_id(log), sum.count, values[LOG_LINE_COUNT].integer,
                     record_cluster(log));
}

bool check_chunks_have_owners(struct db *db, fault_function *tell, void *context, struct error *err)
{
    static const char sql[] =
        "SELECT owner, max(type) FROM (SELECT owner, cluster, type FROM chunks"
        " UNION SELECT owner, cluster, 0 FROM pairings UNION SELECT counterpart, cluster, 0 FROM "
        "pairings) c"
        " WHERE NOT EXISTS (SELECT 1 FROM logs WHERE id = c.owner AND cluster = c.cluster)"
        " AND NOT EXISTS (SELECT 1 FROM series WHERE id = c.owner AND cluster = c.cluster)"
        " GROUP BY owner, cluster";
    SCOPED(arena) arena = {0};
    SCOPED(stmt) row = stmt_start(db, sql, NO_ARGS);
    while (stmt_next(&row))
        tell(context,
             arena_printf(&arena, "there %s '%s', which has no record",
                          stmt_value(&row, 1).integer == CHUNK_POINTS ? "are points of series"
                                                                      : "is text of log",
                          stmt_value(&row, 0).text));
    return stmt_finish(&row, err);
}
