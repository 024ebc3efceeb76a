#include "store/admin/compact.h"

#include "store/model/kinds.h"
#include "store/write/log_edit.h"
#include "store/write/txn_private.h"

enum { MANY_SMALL_CHUNKS = 32, LOGS_PER_STEP = 64, BYTES_PER_STEP = 16 << 20 };

struct swap {
    struct chunks old, merged;
};

struct log_plan {
    struct chunk_owner log;
    int64_t settled; /* of its count of small chunks; 0 if some are left for the next step */
    struct swap *merges;
    size_t merge_count;
};

struct plan {
    struct log_plan *logs;
    size_t count;
    int64_t bytes;
    struct arena arena;
};

static void plan_release(struct plan *plan)
{
    arena_release(&plan->arena);
}

static bool list_logs(struct db *db, int64_t now, struct plan *plan, struct error *err)
{
    static const char sql[] =
        "SELECT " SQL_CLUSTER_ID ", id, small_chunks FROM logs t"
        " WHERE small_chunks > 1 AND (small_chunks >= ?1 OR last_write_time < ?2)"
        " ORDER BY small_chunks DESC LIMIT ?3";
    struct arena *arena = &plan->arena;
    SCOPED(stmt) row = stmt_start(db, sql,
                                  ARGS(value_int(MANY_SMALL_CHUNKS),
                                       value_int(now - LOG_QUIET_AFTER), value_int(LOGS_PER_STEP)));
    while (stmt_next(&row))
        ARENA_PUSH(arena, plan->logs, plan->count) =
            (struct log_plan){{value_copy(arena, stmt_value(&row, 0)).text,
                               value_copy(arena, stmt_value(&row, 1)).text},
                              stmt_value(&row, 2).integer - 1};
    return stmt_finish(&row, err);
}

static struct chunk_query query_of(struct chunk_owner log, struct chunks chunks,
                                   enum chunk_depth depth)
{
    return (struct chunk_query){log, chunks.items[0].position,
                                chunks.items[chunks.count - 1].position, depth};
}

/* Chunks of which one is damaged stay as they are. */
static bool plan_merge(struct db *db, struct plan *plan, struct log_plan *log, struct chunks old,
                       struct error *err)
{
    SCOPED(arena) scratch = {0};
    const struct chunk_query query = query_of(log->log, old, CHUNK_DATA);
    struct chunks read;
    if (!chunks_select(db, &query, &read, &scratch, err))
        return false;
    struct log_text *parts = ARENA_NEW(&scratch, struct log_text, read.count);
    for (size_t i = 0; i < read.count; i++)
        if (!log_chunk_unpack(&read.items[i], &parts[i], &scratch))
            return true;
    const struct log_text whole = log_text_join(parts, read.count, &scratch);
    const struct swap merge = {old, log_chunks_pack(&whole, &plan->arena)};
    ARENA_PUSH(&plan->arena, log->merges, log->merge_count) = merge;
    plan->bytes += (int64_t)whole.size;
    return true;
}

static size_t count_mergeable(const struct chunk *chunks, size_t count)
{
    size_t taken = 0;
    for (int64_t size = 0; taken < count && log_chunk_is_small(&chunks[taken]) &&
                           !chunks[taken].object && (size += chunks[taken].size) <= LOG_CHUNK_SIZE;)
        taken++;
    return taken;
}

static bool plan_log(struct db *db, struct plan *plan, struct log_plan *log, struct error *err)
{
    struct chunks all = {0};
    if (plan->bytes < BYTES_PER_STEP &&
        !chunks_select(db, &(struct chunk_query){log->log, 0, INT64_MAX}, &all, &plan->arena, err))
        return false;
    for (size_t i = 0; i < all.count && plan->bytes < BYTES_PER_STEP;) {
        const struct chunks run = {&all.items[i], count_mergeable(&all.items[i], all.count - i)};
        if (run.count > 1 && !plan_merge(db, plan, log, run, err))
            return false;
        i += MAX(run.count, 1);
    }
    if (plan->bytes >= BYTES_PER_STEP)
        log->settled = 0;
    return true;
}

static bool make_plan(struct store *store, struct plan *plan, struct error *err)
{
    SCOPED(snapshot) snapshot = {0};
    if (!snapshot_take(&snapshot, store, err) ||
        !list_logs(snapshot.db, store_now(store), plan, err))
        return false;
    for (size_t i = 0; i < plan->count; i++)
        if (!plan_log(snapshot.db, plan, &plan->logs[i], err))
            return false;
    return true;
}

static bool are_the_same(struct chunks a, struct chunks b)
{
    for (size_t i = 0; i < a.count && a.count == b.count; i++)
        if (a.items[i].source_size != b.items[i].source_size ||
            a.items[i].stored_bytes != b.items[i].stored_bytes ||
            !a.items[i].object != !b.items[i].object)
            return false;
    return a.count == b.count;
}

/* The log may have been cut, or pruned, since it was read. */
static bool apply_merge(struct log_edit *edit, const struct swap *merge, struct error *err)
{
    SCOPED(arena) arena = {0};
    const struct chunk_query query = query_of(log_edit_owner(edit), merge->old, CHUNK_FIGURES);
    struct chunks present;
    struct chunk place = merge->old.items[0];
    return chunks_select(edit->set->db, &query, &present, &arena, err) &&
           (!are_the_same(present, merge->old) ||
            (log_edit_delete(edit, present, err) &&
             log_edit_insert(edit, merge->merged, &place, err)));
}

static bool apply_to_log(struct txn *txn, const struct log_plan *log, struct error *err)
{
    struct arena *arena = &txn->set.arena;
    const struct report about = report_new(&log_kind, arena_string(arena, log->log.cluster),
                                           arena_string(arena, log->log.id), txn_now(txn), arena);
    struct log_edit edit;
    if (!log_edit_begin(&edit, &txn->set, &about, err))
        return err->kind == ERROR_DAMAGED &&
               db_run(txn->set.db, "UPDATE logs SET small_chunks = 0 WHERE id = ?1",
                      ARGS(about.values[FIELD_ID]), err);
    if (!workset_record(&txn->set, edit.entry))
        return true;
    const int64_t small_chunks = log_edit_figure(&edit, LOG_SMALL_CHUNKS);
    for (size_t i = 0; i < log->merge_count; i++)
        if (!apply_merge(&edit, &log->merges[i], err))
            return false;
    edit.report.values[LOG_SMALL_CHUNKS] = value_int(MAX(small_chunks - log->settled, 1));
    return log_edit_end(&edit, err);
}

static bool apply(void *context, struct txn *txn, struct error *err)
{
    const struct plan *plan = context;
    for (size_t i = 0; i < plan->count; i++)
        if (!apply_to_log(txn, &plan->logs[i], err))
            return false;
    return true;
}

bool compact_some_logs(struct store *store, bool *has_more, struct error *err)
{
    SCOPED(plan) plan = {0};
    if (!make_plan(store, &plan, err))
        return false;
    *has_more = plan.count == LOGS_PER_STEP || plan.bytes >= BYTES_PER_STEP;
    return !plan.count || store_write(store, apply, &plan, err);
}
