#include "store/query/removals.h"

bool census_take(struct db *db, const struct change_query *query, struct census *census,
                 kind_set *shrunk, struct error *err)
{
    *shrunk = 0;
    for (size_t i = 0; i < kind_count; i++) {
        if (!(query->kinds & kind_bit(all_kinds[i])))
            continue;
        SCOPED(arena) arena = {0};
        struct query records = {all_kinds[i]};
        struct summary summary;
        if (query->clusters.count)
            query_add(&records, query->clusters, &arena);
        if (!select_summary(db, &records, FIELD_STATUS, &summary, &arena, err))
            return false;
        if (summary.tally.total < census->totals[i])
            *shrunk |= kind_bit(all_kinds[i]);
        census->totals[i] = summary.tally.total;
    }
    return true;
}
