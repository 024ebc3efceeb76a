#include "store/chunks/chunks.h"

#include <inttypes.h>

#include "store/chunks/object_store.h"
#include "store/db/sql.h"

#define CLUSTER_KEY "(SELECT key FROM cluster_keys WHERE id = ?2)"
#define IS_OWNED "owner = ?1 AND cluster = " CLUSTER_KEY
#define OWNED " FROM chunks WHERE " IS_OWNED
#define FIGURES                                                                             \
    "position, count, type, source_offset, source_size, size, dropped_bytes, stored_bytes," \
    " first_time, last_time"
#define OWNER(owner) value_text((owner).id), value_text((owner).cluster)

static struct chunk read_chunk(struct stmt *row, enum chunk_depth depth, struct arena *arena)
{
    struct chunk chunk = {0};
    int64_t type;
    int64_t *const figures[] = {&chunk.position,      &chunk.count,        &type,
                                &chunk.source_offset, &chunk.source_size,  &chunk.size,
                                &chunk.dropped_bytes, &chunk.stored_bytes, &chunk.first_time,
                                &chunk.last_time};
    int column = 0;
    for (size_t i = 0; i < COUNT(figures); i++)
        *figures[i] = stmt_value(row, column++).integer;
    chunk.type = (enum chunk_type)type;
    chunk.object = value_copy(arena, stmt_value(row, column++)).text;
    if (depth >= CHUNK_FILTER)
        chunk.filter = value_copy(arena, stmt_value(row, column++));
    if (depth == CHUNK_DATA) {
        chunk.marks = value_copy(arena, stmt_value(row, column++));
        chunk.data = value_copy(arena, stmt_value(row, column));
    }
    return chunk;
}

static bool fetch_data(struct chunk_owner log, struct chunk *chunk, struct arena *arena,
                       struct error *err)
{
    const struct object_store *store = object_store_in_use();
    SCOPED(buffer) data = {0};
    if (!store)
        error_format(err, ERROR_BUSY, "they are in an object store, and there is no --log-store");
    if (store && store->get(chunk->object, &data, err)) {
        chunk->data = value_bytes(arena_copy(arena, buffer_text(&data), data.size), data.size);
        return true;
    }
    err->kind = err->kind == ERROR_NOT_FOUND ? ERROR_DAMAGED : ERROR_BUSY;
    return error_wrap(err,
                      "lines %" PRId64 " to %" PRId64 " of log '%s' in cluster '%.300s' are %s: ",
                      chunk->position + 1, chunk->position + chunk->count, log.id, log.cluster,
                      err->kind == ERROR_DAMAGED ? "missing" : "unavailable");
}

bool chunks_select(struct db *db, const struct chunk_query *query, struct chunks *found,
                   struct arena *arena, struct error *err)
{
    static const char *const deeper[] = {
        [CHUNK_FIGURES] = "", [CHUNK_FILTER] = ", filter", [CHUNK_DATA] = ", filter, marks, data"};
    SCOPED(buffer) sql = {0};
    static const char holder[] =
        "COALESCE((SELECT position" OWNED " AND position <= ?3 ORDER BY position DESC LIMIT 1), 0)";
    buffer_printf(&sql,
                  "SELECT " FIGURES ", object%s" OWNED " AND position BETWEEN %s AND ?4"
                  " AND last_time >= ?6 AND first_time <= ?7 ORDER BY position%s LIMIT ?5",
                  deeper[query->depth], query->holds_from ? holder : "?3",
                  query->descending ? " DESC" : "");
    SCOPED(stmt) row = stmt_start(
        db, buffer_text(&sql),
        ARGS(OWNER(query->owner), value_int(query->from), value_int(query->to),
             value_int(query->limit ? (int64_t)query->limit : INT64_MAX), value_int(query->since),
             value_int(query->until ? query->until : INT64_MAX)));
    *found = (struct chunks){0};
    while (stmt_next(&row)) {
        const struct chunk chunk = read_chunk(&row, query->depth, arena);
        ARENA_PUSH(arena, found->items, found->count) = chunk;
    }
    bool ok = stmt_finish(&row, err);
    for (size_t i = 0; ok && query->depth == CHUNK_DATA && i < found->count; i++)
        ok = !found->items[i].object || fetch_data(query->owner, &found->items[i], arena, err);
    return ok;
}

bool chunks_find(struct db *db, struct chunk_owner owner, int64_t position,
                 const struct chunk **found, struct arena *arena, struct error *err)
{
    const struct chunk_query query = {owner, 0, position, CHUNK_DATA, 1, .descending = true};
    struct chunks chunks;
    const bool ok = chunks_select(db, &query, &chunks, arena, err);
    *found = chunks.items;
    return ok;
}

bool chunks_insert(struct db *db, struct chunk_owner owner, const struct chunk *chunk,
                   struct error *err)
{
    static const char sql[] =
        "INSERT INTO chunks (owner, cluster, " FIGURES ", filter, marks, data)"
        " VALUES (?1, " CLUSTER_KEY ", ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)";
    return db_run(db, sql,
                  ARGS(OWNER(owner), value_int(chunk->position), value_int(chunk->count),
                       value_int(chunk->type), value_int(chunk->source_offset),
                       value_int(chunk->source_size), value_int(chunk->size),
                       value_int(chunk->dropped_bytes), value_int(chunk->stored_bytes),
                       value_int(chunk->first_time), value_int(chunk->last_time), chunk->filter,
                       chunk->marks, chunk->data),
                  err);
}

bool chunks_set_times(struct db *db, struct chunk_owner owner, int64_t time, struct error *err)
{
    return db_run(db, "UPDATE chunks SET first_time = ?3, last_time = ?3 WHERE " IS_OWNED,
                  ARGS(OWNER(owner), value_int(time)), err);
}

bool chunks_delete(struct db *db, struct chunk_owner owner, int64_t from, int64_t to,
                   struct error *err)
{
    return db_run(db, "DELETE" OWNED " AND position BETWEEN ?3 AND ?4",
                  ARGS(OWNER(owner), value_int(from), value_int(to)), err);
}

bool chunks_drop_objects(struct db *db, struct chunk_owner owner, int64_t from, int64_t to,
                         struct error *err)
{
    return db_run(db,
                  "INSERT INTO spare_objects (name, due) SELECT object, 0" OWNED
                  " AND position BETWEEN ?3 AND ?4 AND object IS NOT NULL",
                  ARGS(OWNER(owner), value_int(from), value_int(to)), err);
}
