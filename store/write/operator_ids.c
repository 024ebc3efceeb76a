#include "store/write/operator_ids.h"

#include "store/model/kinds.h"
#include "store/query/query.h"
#include "store/rows/earlier_reports.h"

static bool move_reports(struct workset *set, struct entry *from, struct entry *to,
                         struct error *err)
{
    const struct history *history = &from->record.history;
    if (history_is_empty(history) || to->record.damaged_part)
        return true;
    from->has_stale_earlier |= history->condensed_count > 0;
    if (!earlier_reports_restore(set->db, &from->record, &set->arena, err))
        return false;
    for (size_t i = 0; i < history->count; i++) {
        struct report report = history->reports[i];
        const size_t size = OPERATOR_FIELD_COUNT * sizeof *report.values;
        bool is_new;
        report.values = memcpy(arena_alloc(&set->arena, size), report.values, size);
        report.values[FIELD_ID] = to->record.values[FIELD_ID];
        if (!workset_add(set, to, &report, &is_new, err))
            return false;
    }
    workset_erase(from);
    workset_touch(set, from);
    return true;
}

/* Leaves `uuid` as it is, unless one is stored for that position. */
static bool find_uuid(struct workset *set, const struct record *provisional, const char **uuid,
                      struct error *err)
{
    struct query query = {&operator_kind, record_cluster(provisional), .with_damaged = true};
    struct page found;
    query_where(&query, OPERATOR_DATASET_ID, provisional->values[OPERATOR_DATASET_ID], &set->arena);
    query_where(&query, OPERATOR_POSITION, provisional->values[OPERATOR_POSITION], &set->arena);
    if (!select_page(set->db, &query, &found, &set->arena, err))
        return false;
    for (size_t i = 0; i < found.count; i++)
        if (!value_equal(found.records[i].values[FIELD_ID], provisional->values[FIELD_ID]))
            *uuid = record_id(&found.records[i]);
    return true;
}

bool operator_ids_unite(struct workset *set, struct entry *entry, struct error *err)
{
    const struct record *record = workset_record(set, entry);
    const struct value provisional =
        record ? operator_provisional_id(record->values, &set->arena) : value_null();
    const char *uuid = NULL;
    struct entry *other;
    if (!value_is_set(provisional))
        return true;
    if (!value_equal(provisional, record->values[FIELD_ID]))
        return workset_get(set, &operator_kind, record_cluster(record), provisional.text, &other,
                           err) &&
               move_reports(set, other, entry, err);
    return find_uuid(set, record, &uuid, err) &&
           (!uuid || (workset_get(set, &operator_kind, record_cluster(record), uuid, &other, err) &&
                      move_reports(set, entry, other, err)));
}
