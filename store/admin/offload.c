#include "store/admin/offload.h"

#include "store/admin/compact.h"
#include "store/base/crypto.h"
#include "store/base/timestamp.h"
#include "store/chunks/log_chunk.h"
#include "store/chunks/object_store.h"

/* An upload that no chunk has taken by then was cut short by a crash. */
#define UPLOAD_TIME DAY

/* As in the index chunks_to_offload. Anything smaller costs less in its row than as a request. */
#define IS_WORTH_IT "c.type = 0 AND c.object IS NULL AND c.stored_bytes >= 2048"
#define OBJECTS_PER_STEP "16"

struct moved_chunk {
    struct value owner, cluster, position, data;
    const char *object;
    bool is_uploaded;
};

struct offload_step {
    const atomic_bool *stop;
    struct moved_chunk *items;
    size_t count;
    struct arena arena;
};

static void offload_step_release(struct offload_step *step)
{
    arena_release(&step->arena);
}

static bool must_stop(const atomic_bool *stop)
{
    return stop && *stop;
}

static bool forget_objects(void *context, struct txn *txn, struct error *err)
{
    const struct offload_step *step = context;
    struct db *db;
    bool ok = txn_reader(txn, &db, err);
    for (size_t i = 0; ok && i < step->count; i++)
        ok = db_run(db, "DELETE FROM spare_objects WHERE name = ?1",
                    ARGS(value_text(step->items[i].object)), err);
    return ok;
}

static bool list_spare(struct store *store, struct offload_step *step, struct error *err)
{
    SCOPED(snapshot) snapshot = {0};
    if (!snapshot_take(&snapshot, store, err))
        return false;
    SCOPED(stmt) row = stmt_start(
        snapshot.db, "SELECT name FROM spare_objects WHERE due <= ?1 LIMIT " OBJECTS_PER_STEP,
        ARGS(value_int(store_now(store))));
    while (stmt_next(&row))
        ARENA_PUSH(&step->arena, step->items, step->count) =
            (struct moved_chunk){.object = value_copy(&step->arena, stmt_value(&row, 0)).text};
    return stmt_finish(&row, err);
}

static bool delete_some(struct store *store, bool *has_more, struct error *err)
{
    SCOPED(offload_step) step = {0};
    if (!list_spare(store, &step, err))
        return false;
    *has_more = step.count;
    for (size_t i = 0; i < step.count; i++)
        if (!object_store_in_use()->remove(step.items[i].object, err))
            return error_wrap(err, "objects of deleted logs stay in the log store for now: ");
    return !step.count || store_write(store, forget_objects, &step, err);
}

static bool list_sealed(struct store *store, const struct moved_chunk *after,
                        struct offload_step *step, struct error *err)
{
    static const char sql[] =
        "SELECT c.owner, c.cluster, c.position, c.data FROM chunks c WHERE " IS_WORTH_IT
        " AND (c.owner, c.cluster, c.position) > (?1, ?2, ?3) AND (c.size >= ?4 OR EXISTS ("
        "SELECT 1 FROM logs WHERE id = c.owner AND cluster = c.cluster"
        " AND COALESCE(small_chunks, 0) <= 1 AND last_write_time < ?5))"
        " ORDER BY c.owner, c.cluster, c.position LIMIT " OBJECTS_PER_STEP;
    struct arena *arena = &step->arena;
    SCOPED(snapshot) snapshot = {0};
    if (!snapshot_take(&snapshot, store, err))
        return false;
    SCOPED(stmt) row =
        stmt_start(snapshot.db, sql,
                   ARGS(after->owner, after->cluster, after->position, value_int(SMALL_LOG_CHUNK),
                        value_int(store_now(store) - LOG_QUIET_AFTER)));
    while (stmt_next(&row))
        ARENA_PUSH(arena, step->items, step->count) =
            (struct moved_chunk){value_copy(arena, stmt_value(&row, 0)), stmt_value(&row, 1),
                                 stmt_value(&row, 2), value_copy(arena, stmt_value(&row, 3)),
                                 arena_printf(arena, "%s.zst", random_hex(16, arena))};
    return stmt_finish(&row, err);
}

static bool announce(void *context, struct txn *txn, struct error *err)
{
    const struct offload_step *step = context;
    struct db *db;
    bool ok = txn_reader(txn, &db, err);
    for (size_t i = 0; ok && i < step->count; i++)
        ok = db_run(db, "INSERT INTO spare_objects (name, due) VALUES (?1, ?2)",
                    ARGS(value_text(step->items[i].object), value_int(txn_now(txn) + UPLOAD_TIME)),
                    err);
    return ok;
}

/* The chunk may have been cut or pruned meanwhile, and its object is then spare. */
static bool swap_one(struct db *db, const struct moved_chunk *chunk, struct error *err)
{
#define THE_CHUNK " WHERE owner = ?2 AND cluster = ?3 AND position = ?4"
    const struct value name = value_text(chunk->object);
    return (!chunk->is_uploaded ||
            (db_run(db,
                    "UPDATE chunks SET object = ?1, data = ?6" THE_CHUNK
                    " AND object IS NULL AND data = ?5",
                    ARGS(name, chunk->owner, chunk->cluster, chunk->position, chunk->data,
                         value_bytes("", 0)),
                    err) &&
             db_run(db,
                    "DELETE FROM spare_objects WHERE name = ?1 AND name IN (SELECT object FROM "
                    "chunks" THE_CHUNK ")",
                    ARGS(name, chunk->owner, chunk->cluster, chunk->position), err))) &&
           db_run(db, "UPDATE spare_objects SET due = 0 WHERE name = ?1", ARGS(name), err);
}

static bool swap(void *context, struct txn *txn, struct error *err)
{
    const struct offload_step *step = context;
    struct db *db;
    bool ok = txn_reader(txn, &db, err);
    for (size_t i = 0; ok && i < step->count; i++)
        ok = swap_one(db, &step->items[i], err);
    return ok;
}

static bool upload(struct store *store, struct offload_step *step, struct error *err)
{
    struct error why;
    bool ok = true;
    if (!store_write(store, announce, step, err))
        return false;
    for (struct moved_chunk *chunk = step->items;
         ok && chunk < step->items + step->count && !must_stop(step->stop); chunk++)
        ok = chunk->is_uploaded =
            object_store_in_use()->put(chunk->object, chunk->data.text, chunk->data.size, &why);
    return store_write(store, swap, step, err) &&
           (ok || error_set(err, why.kind, "the text of logs stays in the database for now: %s",
                            why.message));
}

/* Deleting comes first, so that while the store is down no more names are announced. */
bool offload_all(struct store *store, const atomic_bool *stop, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct moved_chunk after = {value_text(""), value_int(0), value_int(0)};
    for (bool has_more = object_store_in_use(); has_more && !must_stop(stop);) {
        SCOPED(offload_step) step = {stop};
        if (!delete_some(store, &has_more, err) || !list_sealed(store, &after, &step, err) ||
            (step.count && !upload(store, &step, err)))
            return false;
        if (!step.count)
            continue;
        has_more = true;
        after = step.items[step.count - 1];
        arena_reset(&arena);
        after.owner = value_copy(&arena, after.owner);
    }
    return true;
}
