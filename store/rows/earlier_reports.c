#include "store/rows/earlier_reports.h"

#include "store/rows/compression.h"
#include "store/rows/rows.h"

#define CLUSTER_KEY "(SELECT key FROM cluster_keys WHERE id = ?2)"
#define OF_RECORD " FROM earlier_reports WHERE id = ?1 AND cluster = " CLUSTER_KEY " AND kind = ?3"
#define NAME_OF(record) \
    (record)->values[FIELD_ID], (record)->values[FIELD_CLUSTER], value_text((record)->kind->name)

enum { BYTES_PER_ROW = 1 << 20 };

/* A row is packed against the record's name alone, since all its other values may change. */
static const struct value *unchanging_values(const struct record *record, struct arena *arena)
{
    return record_new(record->kind, record_cluster(record), record_id(record), arena).values;
}

static size_t count_for_one_row(const struct report *reports, size_t count)
{
    size_t taken = 0;
    for (size_t size = 0; taken < count && size < BYTES_PER_ROW; taken++)
        for (field_id i = 0; i < reports->kind->field_count; i++)
            size += reports[taken].values[i].size;
    return taken;
}

static bool add_row(struct db *db, const struct record *record, const struct history *part,
                    struct error *err)
{
    static const char sql[] = "INSERT INTO earlier_reports (id, cluster, kind, serial, reports)"
                              " VALUES (?1, " CLUSTER_KEY ", ?3, ?4, ?5)";
    SCOPED(arena) arena = {0};
    SCOPED(buffer) packed = {0};
    history_pack(&packed, part, unchanging_values(record, &arena));
    const struct value stored = value_compress(value_bytes(packed.data, packed.size), &arena);
    int64_t serial;
    return db_next_serial(db, "earlier_reports", &serial, err) &&
           db_run(db, sql, ARGS(NAME_OF(record), value_int(serial), stored), err);
}

bool earlier_reports_append(struct db *db, const struct record *record, struct reports reports,
                            struct error *err)
{
    for (size_t done = 0; done < reports.count;) {
        struct report *first = &reports.items[done];
        const struct history part = {first, count_for_one_row(first, reports.count - done)};
        if (!add_row(db, record, &part, err))
            return false;
        done += part.count;
    }
    return true;
}

static bool unpack_row(struct value stored, const struct record *record, struct reports *earlier,
                       struct arena *arena)
{
    struct history part;
    if (!value_decompress(&stored, arena) ||
        !history_unpack(&part, stored, record->kind, unchanging_values(record, arena), arena))
        return false;
    for (size_t i = 0; i < part.count; i++)
        ARENA_PUSH(arena, earlier->items, earlier->count) = part.reports[i];
    return part.count;
}

bool earlier_reports_restore(struct db *db, struct record *record, struct arena *arena,
                             struct error *err)
{
    if (!record->history.condensed_count)
        return true;
    struct reports earlier = {0};
    bool is_whole = true;
    SCOPED(stmt) row =
        stmt_start(db, "SELECT reports" OF_RECORD " ORDER BY serial", ARGS(NAME_OF(record)));
    while (is_whole && stmt_next(&row))
        is_whole = unpack_row(stmt_value(&row, 0), record, &earlier, arena);
    if (!stmt_finish(&row, err))
        return false;
    if (!is_whole || earlier.count < record->history.condensed_count)
        return row_check_whole(
            &(struct record){record->kind, record->values, .damaged_part = "earlier history"}, err);
    record_restore(record, earlier, arena);
    return true;
}

bool earlier_reports_delete(struct db *db, const struct record *record, struct error *err)
{
    return db_run(db, "DELETE" OF_RECORD, ARGS(NAME_OF(record)), err);
}
