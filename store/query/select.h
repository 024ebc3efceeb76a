#pragma once

#include "store/db/sql.h"
#include "store/query/query.h"
#include "store/rows/rows.h"

/* The statements behind select_page() and select_summary(), so that tests can check their plans. */
void select_page_sql(struct sql *sql, const struct query *query);
void select_summary_sql(struct sql *sql, const struct query *query, field_id group_by);

/* The serials of all the matches, in order; with a limit, of one more than that. */
void select_serials_sql(struct sql *sql, struct db *db, const struct query *query);

static inline struct row_part part_to_read(const struct query *query)
{
    return (struct row_part){query->with_history, query->with_history ? NULL : query->only_fields};
}
