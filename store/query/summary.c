/* Summaries: counts by status, in all and for each value of one field. */
#include <stdlib.h>

#include "store/query/scope.h"
#include "store/query/select.h"
#include "store/query/where.h"
#include "store/rows/counters.h"

/* Raises `level` to the counters that tell this field's values apart, if any do. */
static bool is_counted(const struct kind *kind, field_id field, enum counter_level *level)
{
    if (field == FIELD_ID)
        return false;
    if (field == kind->job_field)
        *level = COUNT_IN_JOB;
    else if (field == FIELD_CLUSTER)
        *level = MAX(*level, COUNT_IN_CLUSTER);
    else
        return field == FIELD_STATUS || field == kind->group_field;
    return true;
}

static bool counters_suffice(const struct query *query, field_id group_by,
                             enum counter_level *level)
{
    *level = query->cluster ? COUNT_IN_CLUSTER : COUNT_EVERYWHERE;
    for (size_t i = 0; i < query->filter_count; i++) {
        const struct filter *filter = &query->filters[i];
        const bool is_range = filter->comparison == IS_AT_LEAST || filter->comparison == IS_AT_MOST;
        if (is_range || filter->fallback || filter->except ||
            !is_counted(query->kind, filter->field, level))
            return false;
    }
    return !query->kind->uncounted && !query->with_first_ids && !query->search && !query->past &&
           !value_is_set(query->since) && !value_is_set(query->until) &&
           is_counted(query->kind, group_by, level);
}

void select_summary_sql(struct sql *sql, const struct query *query, field_id group_by)
{
    enum counter_level level;
    const enum source_table table =
        counters_suffice(query, group_by, &level) ? FROM_COUNTERS : FROM_RECORDS;
    /* They are stored in that order, and so are quicker to add up here than to sort. */
    const bool is_in_order = table == FROM_COUNTERS && group_by == FIELD_CLUSTER;
    sql_add(sql, "SELECT ");
    where_add_field(sql, query, group_by, table);
    if (table == FROM_COUNTERS) {
        sql_add(sql, is_in_order ? ", t.status, t.total" : ", t.status, sum(t.total)");
        sql_bind(sql, " FROM counters t WHERE t.kind = ", value_text(query->kind->name));
        sql_format(sql, " AND t.level = %d%s", level,
                   level == COUNT_IN_JOB ? "" : " AND t.job = ''");
    } else {
        sql_add(sql, ", ");
        where_add_field(sql, query, FIELD_STATUS, table);
        sql_format(sql, ", count(*)%s FROM %s t WHERE TRUE",
                   query->with_first_ids ? ", min(t.id)" : "", query->kind->name);
    }
    where_add(sql, query, table);
    sql_add(sql, is_in_order ? " ORDER BY t.cluster" : " GROUP BY 1, 2 ORDER BY 1 NULLS FIRST");
}

static void count(struct tally *tally, const struct kind *kind, struct value status, int64_t amount)
{
    const struct state *state = kind_state(kind, value_is_set(status) ? status.text : NULL);
    tally->by_state[state ? (size_t)(state - kind->states) : kind->state_count] += amount;
    tally->total += amount;
}

static int largest_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    if (a->tally.total != b->tally.total)
        return a->tally.total > b->tally.total ? -1 : 1;
    return value_compare(a->key, b->key);
}

bool select_summary(struct db *db, const struct query *query, field_id group_by,
                    struct summary *summary, struct arena *arena, struct error *err)
{
    *summary = (struct summary){.kind = query->kind, .group_by = group_by};
    SCOPED(sql) sql = {0};
    const struct query scoped = scope_query(db, query, &sql.arena);
    select_summary_sql(&sql, &scoped, group_by);

    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    for (struct group *group = NULL; stmt_next(&row);) {
        struct value key = stmt_value(&row, 0);
        if (key.type == VALUE_TEXT && !key.size)
            key = value_null();
        if (!group || !value_equal(group->key, key)) {
            group = &ARENA_PUSH(arena, summary->groups, summary->group_count);
            *group = (struct group){.key = value_copy(arena, key)};
        }
        if (query->with_first_ids && value_compare(stmt_value(&row, 3), group->first_id) < 0)
            group->first_id = value_copy(arena, stmt_value(&row, 3));
        const struct value status = stmt_value(&row, 1);
        const int64_t amount = stmt_value(&row, 2).integer;
        count(&group->tally, query->kind, status, amount);
        count(&summary->tally, query->kind, status, amount);
    }
    if (summary->group_count)
        qsort(summary->groups, summary->group_count, sizeof *summary->groups, largest_first);
    return stmt_finish(&row, err);
}
