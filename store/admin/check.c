#include "store/admin/check.h"

#include <inttypes.h>

#include "store/admin/check_logs.h"
#include "store/admin/check_series.h"
#include "store/admin/older.h"
#include "store/model/kinds.h"
#include "store/query/query.h"
#include "store/rows/counters.h"
#include "store/rows/earlier_reports.h"
#include "store/rows/rows.h"

struct recount {
    fault_function *tell;
    void *context;
    struct db *db;
    struct map keys; /* of clusters, by id */
    struct counters counters;
    int64_t records;
    int64_t unread_logs; /* whose text is in an object store that is out of reach */
    struct error why_unread;
    struct arena arena;
};

static void recount_release(struct recount *recount)
{
    db_close(recount->db);
    counters_release(&recount->counters);
    arena_release(&recount->arena);
}

static int64_t *key_of(struct recount *recount, struct value cluster)
{
    struct map_entry *entry = map_entry(&recount->keys, &recount->arena,
                                        value_or(cluster, value_text("")).text, cluster.size);
    if (!entry->value)
        entry->value = ARENA_NEW(&recount->arena, int64_t, 1);
    return entry->value;
}

static bool read_keys(struct recount *recount, struct error *err)
{
    SCOPED(stmt) row = stmt_start(recount->db, "SELECT id, key FROM cluster_keys", NO_ARGS);
    while (stmt_next(&row))
        *key_of(recount, stmt_value(&row, 0)) = stmt_value(&row, 1).integer;
    return stmt_finish(&row, err);
}

static bool check_log_within_reach(struct recount *recount, const struct record *log,
                                   struct error *damage)
{
    if (check_log(recount->db, log, damage))
        return true;
    if (damage->kind == ERROR_BUSY && !recount->unread_logs++)
        recount->why_unread = *damage;
    return damage->kind == ERROR_BUSY;
}

static bool check_all_was_read(const struct recount *recount, struct error *err)
{
    return !recount->unread_logs ||
           error_set(err, ERROR_BUSY, "all was checked but the text of %" PRId64 " log%s: %s",
                     recount->unread_logs, recount->unread_logs == 1 ? "" : "s",
                     recount->why_unread.message);
}

static void count(void *context, const struct record *record, struct arena *scratch)
{
    struct recount *recount = context;
    struct error damage;
    struct record whole = *record;
    if (!row_check_whole(record, &damage) ||
        !earlier_reports_restore(recount->db, &whole, scratch, &damage) ||
        (record->kind == &log_kind && !check_log_within_reach(recount, record, &damage)) ||
        (record->kind == &series_kind && !check_series(recount->db, record, &damage)))
        recount->tell(recount->context, damage.message);
    counters_replace(&recount->counters, *key_of(recount, record->values[FIELD_CLUSTER]), NULL,
                     record);
    recount->records++;
}

static bool upgrade_if_older(struct recount *recount, const struct scrubber *scrubber,
                             struct error *err)
{
    struct db *copy;
    if (!older_copy(&copy, recount->db, scrubber, err))
        return false;
    if (copy) {
        db_close(recount->db);
        recount->db = copy;
    }
    return true;
}

bool check_database(const char *location, const struct scrubber *scrubber, fault_function *tell,
                    void *context, int64_t *records, struct error *err)
{
    SCOPED(recount) recount = {tell, context};
    if (!db_open_any_release(&recount.db, location, err) || !db_begin(recount.db, err) ||
        !db_check(recount.db, tell, context, err) || !upgrade_if_older(&recount, scrubber, err) ||
        !read_keys(&recount, err))
        return false;
    for (size_t k = 0; k < kind_count; k++)
        if (!select_each(recount.db,
                         (struct query){all_kinds[k], .with_history = true, .with_damaged = true},
                         count, &recount, err))
            return false;
    *records = recount.records;
    return check_chunks_have_owners(recount.db, tell, context, err) &&
           counters_compare(&recount.counters, recount.db, tell, context, err) &&
           check_all_was_read(&recount, err);
}
