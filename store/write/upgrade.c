#include "store/write/upgrade.h"

#include "store/base/timestamp.h"
#include "store/db/migrate.h"
#include "store/model/kinds.h"
#include "store/query/where.h"
#include "store/write/txn_private.h"

enum { ROWS_PER_PAGE = 200, FIRST_SCRUBBED_SCHEMA = 2 };

struct upgrade {
    struct txn txn; /* inside the migration's, so it neither begins nor ends */
    const struct scrubber *scrubber;
};

static void upgrade_release(struct upgrade *upgrade)
{
    upgrade->txn.set.db = NULL;
    txn_release(&upgrade->txn);
}

static bool analyse(struct upgrade *upgrade, struct entry *entry, struct error *err)
{
    return analysis_redo(&upgrade->txn.set, entry, err);
}

/* For the fields that it did not derive before. */
static bool fold_again(struct upgrade *upgrade, struct entry *entry, struct error *err)
{
    entry->unfolded = true;
    return entry->record.damaged_part || workset_save(&upgrade->txn.set, entry, err);
}

/* One that is open may be in a cluster that has ended. */
static bool refresh_trial(struct upgrade *upgrade, struct entry *trial, struct error *err)
{
    return fold_again(upgrade, trial, err) &&
           (trial->record.phase != PHASE_OPEN ||
            rechecks_queue(&upgrade->txn.set, trial, RECHECK_BY, 0, err));
}

static bool decode_unparsed(struct upgrade *upgrade, struct entry *entry, struct error *err)
{
    struct txn *txn = &upgrade->txn;
    SCOPED(batch) batch = {0};
    if (entry->record.damaged_part || !upgrade->scrubber->decode ||
        !upgrade->scrubber->decode(entry->record.values, &batch))
        return true;
    bool ok = txn_remove(txn, &entry->record, err);
    for (size_t i = 0; ok && i < batch.count; i++)
        ok = txn_report(txn, &batch.reports[i], err);
    txn->activity = (struct map){0}; /* it must not reopen a cluster that has ended */
    return ok && txn_let_go(txn, err);
}

struct upgrade_pass {
    const struct kind *kind;
    const char *condition;
    bool (*visit)(struct upgrade *upgrade, struct entry *entry, struct error *err);
};

/* Moves `serial` on, unless the table has no such rows after it. */
static bool list_page(struct db *db, const struct upgrade_pass *pass, int64_t *serial,
                      struct record_name **names, size_t *count, struct arena *arena,
                      struct error *err)
{
    const char *sql = arena_printf(arena,
                                   "SELECT t.serial, " SQL_CLUSTER_ID ", t.id FROM %s t"
                                   " WHERE t.serial > ?1 AND %s ORDER BY t.serial LIMIT %d",
                                   pass->kind->name, pass->condition, ROWS_PER_PAGE);
    SCOPED(stmt) row = stmt_start(db, sql, ARGS(value_int(*serial)));
    while (stmt_next(&row)) {
        *serial = stmt_value(&row, 0).integer;
        ARENA_PUSH(arena, *names, *count) =
            (struct record_name){pass->kind, value_copy(arena, stmt_value(&row, 1)).text,
                                 value_copy(arena, stmt_value(&row, 2)).text};
    }
    return stmt_finish(&row, err);
}

static bool visit_all(struct upgrade *upgrade, const struct upgrade_pass *pass, struct error *err)
{
    struct workset *set = &upgrade->txn.set;
    for (int64_t serial = 0, before = -1; serial != before;) {
        SCOPED(arena) arena = {0};
        struct record_name *names = NULL;
        size_t count = 0;
        before = serial;
        if (!list_page(set->db, pass, &serial, &names, &count, &arena, err))
            return false;
        for (size_t i = 0; i < count; i++) {
            struct entry *entry;
            workset_clear(set); /* one attempt's workers may take megabytes */
            if (!workset_get(set, pass->kind, names[i].cluster, names[i].id, &entry, err) ||
                !pass->visit(upgrade, entry, err))
                return false;
        }
        new_evidence_release(&set->evidence); /* the diagnoser finds them all by itself */
    }
    return counters_write(&set->counters, set->db, err);
}

static bool upgrade_records(struct db *db, const void *scrubber, struct error *err)
{
    /* A run's analysis rests on its attempts'. */
    static const struct upgrade_pass passes[] = {
        {&attempt_kind, "TRUE", analyse},
        {&run_kind, "TRUE", analyse},
        {&trial_kind, "TRUE", refresh_trial},
        {&task_kind, "t.labels LIKE '%" OPERATOR_LABEL "%'", fold_again},
        {&unparsed_kind, "t.source_type LIKE 'EXPORT_DATASET_%'", decode_unparsed},
    };
    SCOPED(upgrade) upgrade = {{.set.db = db, .times.now = time_now()}, scrubber};
    bool ok = scrub_records(db, scrubber, err);
    for (size_t i = 0; ok && i < COUNT(passes); i++)
        ok = visit_all(&upgrade, &passes[i], err);
    return ok;
}

bool upgrade_database(struct db *db, const struct scrubber *scrubber, struct error *err)
{
    const struct migration_step step = {FIRST_SCRUBBED_SCHEMA, upgrade_records, scrubber};
    return migrate(db, db_migrations(db), &step, err);
}
