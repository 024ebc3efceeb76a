#include "store/query/past.h"

#include <inttypes.h>

#include "store/base/map.h"
#include "store/query/scope.h"
#include "store/query/where.h"

/* The digits in the nanoseconds that a record lasted; 0 if it has no end. One that was open at some
 * time began less than ten to that power before, so an index on this and the start finds it in a
 * few short ranges, however long some others lasted. */
#define MAGNITUDE                                           \
    "(CASE WHEN phase = 0 THEN 0 WHEN end_time IS NOT NULL" \
    " THEN length(CAST(end_time - sort_time AS TEXT)) WHEN start_time IS NOT NULL THEN 0 END)"

enum { MOST_DIGITS = 19 };

struct past {
    int64_t time;
    bool is_judged;
    struct map states; /* by cluster and id */

    /* Serials, as the keys of JSON objects, since both engines can list those. */
    struct value all;
    struct value by_state[MAX_STATES];
};

static void add_candidates(struct sql *sql, const struct kind *kind, int64_t time)
{
    sql_add(sql, " AND t.serial IN (");
    for (int64_t digits = 0, longest = 1; digits <= MOST_DIGITS; digits++) {
        sql_format(sql, "%sSELECT serial FROM %s WHERE " MAGNITUDE " = %" PRId64,
                   digits ? " UNION ALL " : "", kind->name, digits);
        sql_bind(sql, " AND sort_time <= ", value_int(time));
        if (!digits)
            continue;
        longest = digits < MOST_DIGITS ? 10 * longest : INT64_MAX;
        sql_bind(sql, " AND sort_time > ", value_int(MAX(time, 0) - longest));
        sql_bind(sql, " AND " SQL_UNINDEXED "end_time > ", value_int(time));
    }
    sql_add(sql, ")");
}

static void add_is_among(struct sql *sql, struct value serials)
{
    sql_bind(sql, "t.serial IN (SELECT CAST(key AS BIGINT) FROM json_each(", serials);
    sql_add(sql, "))");
}

void past_add_condition(struct sql *sql, const struct query *query)
{
    if (!query->past->is_judged) {
        add_candidates(sql, query->kind, query->past->time);
        return;
    }
    sql_add(sql, " AND ");
    add_is_among(sql, query->past->all);
}

void past_add_status(struct sql *sql, const struct query *query)
{
    sql_add(sql, "(CASE");
    for (size_t i = 0; i < query->kind->state_count; i++) {
        if (state_is_end(&query->kind->states[i]))
            continue;
        sql_add(sql, " WHEN ");
        add_is_among(sql, query->past->by_state[i]);
        sql_format(sql, " THEN '%s'", query->kind->states[i].name);
    }
    sql_add(sql, " END)");
}

static const char *key_of(const struct record *record, struct arena *arena)
{
    return arena_printf(arena, "%s\n%s", record_cluster(record), record_id(record));
}

void past_restate(const struct past *past, struct record *record)
{
    SCOPED(arena) arena = {0};
    const char *key = key_of(record, &arena);
    const struct map_entry *entry = map_find(&past->states, key, strlen(key));
    const struct state *state = entry ? entry->value : NULL;
    record->values[FIELD_STATUS] = value_text(state ? state->name : NULL);
    record->values[FIELD_INFERRED] = value_null();
}

struct serial_lists {
    struct buffer all, by_state[MAX_STATES];
};

static void serial_lists_release(struct serial_lists *lists)
{
    buffer_release(&lists->all);
    for (size_t i = 0; i < MAX_STATES; i++)
        buffer_release(&lists->by_state[i]);
}

static void list_serial(struct buffer *list, int64_t serial)
{
    buffer_printf(list, "%s\"%" PRId64 "\":0", list->size ? "," : "", serial);
}

static struct value as_object(struct buffer *list, struct arena *arena)
{
    return value_text(arena_printf(arena, "{%s}", buffer_text(list)));
}

/* All that it asks, but for the status. */
static void build_candidates(struct sql *sql, const struct query *query, struct arena *arena)
{
    struct query others = *query;
    others.filters = NULL;
    others.filter_count = 0;
    for (size_t i = 0; i < query->filter_count; i++)
        if (query->filters[i].field != FIELD_STATUS)
            query_add(&others, query->filters[i], arena);
    sql_add(sql, "SELECT t.serial, ");
    row_add_columns(sql, query->kind, true, WHOLE_ROW);
    sql_format(sql, " FROM %s t WHERE TRUE", query->kind->name);
    where_add(sql, &others, FROM_RECORDS);
}

bool query_go_back(struct db *db, struct query *query, int64_t time, struct arena *arena,
                   struct error *err)
{
    struct past *past = ARENA_NEW(arena, struct past, 1);
    SCOPED(serial_lists) lists = {0};
    SCOPED(arena) scratch = {0};
    SCOPED(sql) sql = {0};
    past->time = time;
    query->past = past;
    build_candidates(&sql, query, arena);
    scope_add(&sql, db, "t.cluster");
    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row)) {
        struct record record = {query->kind};
        const struct state *state;
        arena_reset(&scratch);
        row_read(&row, 1, value_null(), WHOLE_ROW, &record, &scratch);
        if (!row_check_whole(&record, err))
            return false;
        if (!record_was_open(&record, time, &state, &scratch))
            continue;
        const int64_t serial = stmt_value(&row, 0).integer;
        const char *key = key_of(&record, &scratch);
        map_entry(&past->states, arena, key, strlen(key))->value = (void *)state;
        list_serial(&lists.all, serial);
        if (state)
            list_serial(&lists.by_state[state - query->kind->states], serial);
    }
    past->all = as_object(&lists.all, arena);
    for (size_t i = 0; i < query->kind->state_count; i++)
        past->by_state[i] = as_object(&lists.by_state[i], arena);
    past->is_judged = true;
    return stmt_finish(&row, err);
}
