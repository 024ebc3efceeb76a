#include "store/write/scrub.h"

#include <inttypes.h>

#include "store/base/log.h"
#include "store/model/kinds.h"
#include "store/rows/compression.h"
#include "store/write/workset.h"

enum { ROWS_PER_PAGE = 200 };

struct scrubbing {
    const struct scrubber *scrubber;
    struct workset set;
    int64_t rewritten;
};

static void scrubbing_release(struct scrubbing *pass)
{
    workset_release(&pass->set);
}

/* A row that holds a secret. Its reports are scrubbed; if its history is damaged, it has one, which
 * stands for its columns. */
struct tainted_row {
    int64_t serial;
    struct record record;
    struct report *reports;
    size_t count;
};

static bool add_scrubbed(struct scrubbing *pass, struct tainted_row *found,
                         const struct report *stored)
{
    if (!stored)
        return false;
    struct arena *arena = &pass->set.arena;
    const size_t count = stored->kind->field_count;
    struct report *report = &ARENA_PUSH(arena, found->reports, found->count);
    *report = *stored;
    report->values = memcpy(ARENA_NEW(arena, struct value, count), stored->values,
                            count * sizeof *stored->values);
    return pass->scrubber->scrub(pass->scrubber->context, report, arena);
}

/* Damage must not keep a database from opening, nor a secret in its columns. */
static bool holds_secret(struct scrubbing *pass, struct stmt *row, struct tainted_row *found)
{
    struct record *record = &found->record;
    row_read(row, 1, value_null(), WHOLE_ROW, record, &pass->set.arena);
    if (record->damaged_part)
        return add_scrubbed(pass, found, &(struct report){record->kind, .values = record->values});

    const struct history *history = &record->history;
    bool changed = add_scrubbed(pass, found, history->merged);
    for (size_t i = 0; i < history->count; i++)
        changed |= add_scrubbed(pass, found, &history->reports[i]);
    changed |= add_scrubbed(pass, found, history->conclusion);
    changed |= add_scrubbed(pass, found, history->analysis);
    return changed;
}

static bool rewrite_columns(struct scrubbing *pass, const struct tainted_row *found,
                            struct error *err)
{
    const struct kind *kind = found->record.kind;
    struct arena *arena = &pass->set.arena;
    for (field_id i = COMMON_FIELD_COUNT; i < kind->field_count; i++) {
        struct value value = found->reports[0].values[i];
        if (value_equal(value, found->record.values[i]))
            continue;
        if (kind->fields[i].flags & IS_COMPRESSED)
            value = value_compress(value, arena);
        if (!db_run(pass->set.db,
                    arena_printf(arena, "UPDATE %s SET %s = ?1 WHERE serial = ?2", kind->name,
                                 kind->fields[i].name),
                    ARGS(value, value_int(found->serial)), err))
            return false;
    }
    return true;
}

static bool add_report(struct workset *set, const struct record *record,
                       const struct report *report, struct error *err)
{
    const char *id = value_or(report->values[FIELD_ID], record->values[FIELD_ID]).text;
    struct entry *entry;
    bool is_new;
    return workset_get(set, record->kind, record_cluster(record), id, &entry, err) &&
           workset_add(set, entry, report, &is_new, err);
}

/* Reports that differed only in a secret become one, as they would on arrival. */
static bool rewrite_history(struct scrubbing *pass, const struct tainted_row *found,
                            struct error *err)
{
    struct workset *set = &pass->set;
    const struct record *record = &found->record;
    const struct report removal = {record->kind, ORIGIN_REMOVAL, .values = record->values};
    bool ok = add_report(set, record, &removal, err);
    for (size_t i = 0; ok && i < found->count; i++)
        ok = add_report(set, record, &found->reports[i], err);
    for (struct entry *entry; ok && (entry = workset_take_unsaved(set));)
        ok = workset_save(set, entry, err);
    return ok;
}

/* Moves `serial` on, unless the table has no rows after it. */
static bool scrub_page(struct scrubbing *pass, const struct kind *kind, int64_t *serial,
                       struct error *err)
{
    struct tainted_row *tainted = NULL;
    size_t count = 0;
    workset_clear(&pass->set);

    SCOPED(sql) sql = {0};
    sql_add(&sql, "SELECT t.serial, ");
    row_add_columns(&sql, kind, true, WHOLE_ROW);
    sql_format(&sql, " FROM %s t", kind->name);
    sql_bind(&sql, " WHERE t.serial > ", value_int(*serial));
    sql_format(&sql, " ORDER BY t.serial LIMIT %d", ROWS_PER_PAGE);
    SCOPED(stmt) row = stmt_start(pass->set.db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row)) {
        *serial = stmt_value(&row, 0).integer;
        struct tainted_row found = {*serial, {kind}};
        if (holds_secret(pass, &row, &found))
            ARENA_PUSH(&pass->set.arena, tainted, count) = found;
    }

    bool ok = stmt_finish(&row, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = (tainted[i].record.damaged_part ? rewrite_columns : rewrite_history)(pass, &tainted[i],
                                                                                  err);
    pass->rewritten += (int64_t)count;
    return ok;
}

bool scrub_records(struct db *db, const struct scrubber *scrubber, struct error *err)
{
    SCOPED(scrubbing) pass = {scrubber, {db}};
    if (!pass.scrubber->scrub)
        return error_invalid(err, "its records need scrubbing, which `runledger serve` does");
    log_info("looking for secrets in the stored records");
    for (size_t k = 0; k < kind_count; k++)
        for (int64_t serial = 0, before = -1; serial != before;) {
            before = serial;
            if (!scrub_page(&pass, all_kinds[k], &serial, err))
                return false;
        }
    log_info("took secrets out of %" PRId64 " records", pass.rewritten);
    return counters_write(&pass.set.counters, db, err);
}
