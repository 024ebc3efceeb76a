#include "store/rows/counters.h"

#include <inttypes.h>

#include "store/model/diagnosed.h"

enum { KIND, LEVEL, JOB, CLUSTER, GROUPED, STATUS, TOTAL, COLUMN_COUNT };

struct counter_change {
    struct value columns[COLUMN_COUNT];
};

static struct value counted(const struct record *record, field_id field)
{
    return field ? value_or(record->values[field], value_text("")) : value_text("");
}

static void add_at(struct counters *counters, struct counter_change change)
{
    counters->key.size = 0;
    for (size_t i = 0; i < TOTAL; i++)
        value_pack(&counters->key, change.columns[i]);
    struct map_entry *entry =
        map_entry(&counters->changes, &counters->arena, counters->key.data, counters->key.size);
    if (!entry->value) {
        struct counter_change *kept = ARENA_NEW(&counters->arena, struct counter_change, 1);
        for (size_t i = 0; i < TOTAL; i++)
            kept->columns[i] = value_copy(&counters->arena, change.columns[i]);
        entry->value = kept;
    }
    struct value *total = &((struct counter_change *)entry->value)->columns[TOTAL];
    *total = value_int(total->integer + change.columns[TOTAL].integer);
}

static void add_diagnosis(struct counters *counters, int64_t cluster, const struct record *record,
                          int amount)
{
    const field_id first = record->kind->diagnosis_field;
    if (!first || !value_is_set(record_diagnosed(record, DIAGNOSED_CATEGORY)))
        return;
    for (int level = DIAGNOSED_EVERYWHERE; level <= DIAGNOSED_IN_CLUSTER; level++)
        add_at(counters, (struct counter_change){{
                             [KIND] = value_text(record->kind->name),
                             [LEVEL] = value_int(level),
                             [JOB] = value_text(""),
                             [CLUSTER] = value_int(level == DIAGNOSED_EVERYWHERE ? 0 : cluster),
                             [GROUPED] = counted(record, first + DIAGNOSED_CATEGORY),
                             [STATUS] = counted(record, first + DIAGNOSED_BLAME),
                             [TOTAL] = value_int(amount),
                         }});
}

static void add(struct counters *counters, int64_t cluster, const struct record *record, int amount)
{
    if (!record || record->kind->uncounted)
        return;
    add_diagnosis(counters, cluster, record, amount);
    const struct kind *kind = record->kind;
    const int deepest = kind->job_field ? COUNT_IN_JOB : COUNT_IN_CLUSTER;
    for (int level = COUNT_EVERYWHERE; level <= deepest; level++)
        add_at(counters, (struct counter_change){{
                             [KIND] = value_text(kind->name),
                             [LEVEL] = value_int(level),
                             [JOB] = counted(record, level == COUNT_IN_JOB ? kind->job_field : 0),
                             [CLUSTER] = value_int(level == COUNT_EVERYWHERE ? 0 : cluster),
                             [GROUPED] = counted(record, kind->group_field),
                             [STATUS] = counted(record, FIELD_STATUS),
                             [TOTAL] = value_int(amount),
                         }});
}

void counters_replace(struct counters *counters, int64_t cluster, const struct record *before,
                      const struct record *after)
{
    add(counters, cluster, before, -1);
    add(counters, cluster, after, +1);
}

static bool write_change(struct db *db, const struct counter_change *change, struct error *err)
{
    static const char upsert[] =
        "INSERT INTO counters (kind, level, job, cluster, grouped, status, total)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
        " ON CONFLICT (kind, level, job, cluster, grouped, status)"
        " DO UPDATE SET total = counters.total + excluded.total";
    static const char drop_if_zero[] =
        "DELETE FROM counters WHERE kind = ?1 AND level = ?2 AND job = ?3 AND cluster = ?4"
        " AND grouped = ?5 AND status = ?6 AND total = 0";

    const int64_t amount = change->columns[TOTAL].integer;
    if (amount != 0 && !db_run(db, upsert, (struct args){change->columns, COLUMN_COUNT}, err))
        return false;
    return amount >= 0 || db_run(db, drop_if_zero, (struct args){change->columns, TOTAL}, err);
}

bool counters_write(struct counters *counters, struct db *db, struct error *err)
{
    for (struct map_entry *entry = counters->changes.first; entry; entry = entry->next)
        if (!write_change(db, entry->value, err))
            return false;
    counters->changes = (struct map){0};
    arena_reset(&counters->arena);
    return true;
}

bool counters_compare(struct counters *counters, struct db *db, fault_function *tell, void *context,
                      struct error *err)
{
    SCOPED(stmt) row = stmt_start(
        db, "SELECT kind, level, job, cluster, grouped, status, -total FROM counters", NO_ARGS);
    while (stmt_next(&row)) {
        struct counter_change stored;
        for (int i = 0; i < COLUMN_COUNT; i++)
            stored.columns[i] = stmt_value(&row, i);
        add_at(counters, stored);
    }
    if (!stmt_finish(&row, err))
        return false;
    for (struct map_entry *entry = counters->changes.first; entry; entry = entry->next) {
        const struct value *cell = ((struct counter_change *)entry->value)->columns;
        if (cell[TOTAL].integer)
            tell(context,
                 arena_printf(&counters->arena,
                              "the counter of %s with status '%s' (group '%s', job '%s', "
                              "cluster key %" PRId64 ") is off by %+" PRId64,
                              cell[KIND].text, cell[STATUS].text, cell[GROUPED].text,
                              cell[JOB].text, cell[CLUSTER].integer, -cell[TOTAL].integer));
    }
    return true;
}

void counters_release(struct counters *counters)
{
    arena_release(&counters->arena);
    buffer_release(&counters->key);
    *counters = (struct counters){0};
}
