/* Lists: ordering and keyset paging. */
#include "store/query/select.h"

#include <stdlib.h>

#include "store/model/kinds.h"
#include "store/query/bounds.h"
#include "store/query/index_choice.h"
#include "store/query/past.h"
#include "store/query/scope.h"
#include "store/query/where.h"
#include "store/rows/rows.h"

/* A record's sort_time changes when an earlier report arrives. One that did so after paging began
 * is read apart from the rest and put where it was then, so that no page repeats or skips it. */
enum part { ALL_RECORDS, UNMOVED_RECORDS, MOVED_RECORDS, OPEN_RECORDS, ENDED_RECORDS };

struct page_select {
    struct sql *sql;
    const struct query *query;
    enum part part;
    const char *only; /* the one column to give, in place of records */
};

struct placed {
    struct value place;
    struct record record;
};

struct found {
    struct placed *items;
    size_t count;
    bool cut_short; /* by the byte limit */
};

static bool is_by_time(const struct query *query)
{
    return query->order.field == FIELD_START_TIME;
}

/* No index holds a value that grows with the clock, but one may hold what it came to in the end.
 * NULL if the order has none. */
static const char *final_value(const struct query *query)
{
    if (query->past)
        return NULL;
    if (query->kind->has_span_indexes && query->order.field == FIELD_DURATION)
        return "(CASE WHEN t.end_time < t.start_time THEN 0"
               " ELSE t.end_time - t.start_time END / CAST(1e9 AS FLOAT))";
    const struct field *field = &query->kind->fields[query->order.field];
    return field->flags & IS_LIVE && field->flags & IS_INDEXED ? field->name : NULL;
}

#define CLUSTER_AS_NAMED                                                          \
    "(SELECT COALESCE(NULLIF(c.name, '') || ' ', '') || k.id FROM cluster_keys k" \
    " LEFT JOIN clusters c ON c.id = k.id AND c.cluster = k.key WHERE k.key = t.cluster)"

static void add_place(const struct page_select *selection, const char *before)
{
    struct sql *sql = selection->sql;
    sql_add(sql, before);
    if (selection->part == MOVED_RECORDS)
        sql_add(sql, "moved.sort_time");
    else if (selection->part == ENDED_RECORDS)
        sql_add(sql, final_value(selection->query));
    else if (is_by_time(selection->query))
        sql_format(sql, "%st.sort_time", query_is_narrow(selection->query) ? SQL_UNINDEXED : "");
    else if (selection->query->order.member && selection->query->order.field == FIELD_CLUSTER)
        sql_add(sql, CLUSTER_AS_NAMED);
    else if (selection->query->order.member)
        where_add_member(sql, selection->query->kind, selection->query->order.field,
                         selection->query->order.member);
    else
        where_add_field(sql, selection->query, selection->query->order.field, FROM_RECORDS);
}

/* Oldest first is newest first backwards, ties included, so that one index serves both. */
static bool ties_descend(const struct query *query)
{
    return is_by_time(query) && !query->order.descending;
}

static bool may_be_null(const struct query *query)
{
    return !is_by_time(query) && query->order.field != FIELD_ID;
}

static void add_after_tie(const struct page_select *selection, const struct cursor *after)
{
    struct sql *sql = selection->sql;
    sql_format(sql, "(t.id, COALESCE(%s, '')) %c (", SQL_CLUSTER_ID,
               ties_descend(selection->query) ? '<' : '>');
    sql_bind(sql, "", value_text(after->id));
    sql_bind(sql, ", ", value_text(after->cluster));
    sql_add(sql, ")");
}

static void add_after(const struct page_select *selection, const struct cursor *after)
{
    struct sql *sql = selection->sql;
    const bool descending = selection->query->order.descending;
    add_place(selection, " AND (");
    if (!value_is_set(after->place)) {
        sql_add(sql, " IS NULL AND ");
        add_after_tie(selection, after);
        sql_add(sql, ")");
        return;
    }
    /* The first comparison is there for the index to start from. */
    sql_bind(sql, descending ? " <= " : " >= ", after->place);
    add_place(selection, " AND (");
    sql_bind(sql, " <> ", after->place);
    sql_add(sql, " OR ");
    add_after_tie(selection, after);
    sql_add(sql, ")");
    if (may_be_null(selection->query)) {
        add_place(selection, " OR ");
        sql_add(sql, " IS NULL");
    }
    sql_add(sql, ")");
}

static void add_moves_since(struct sql *sql, const char *column, const struct query *query)
{
    sql_format(sql, "(SELECT %s FROM moves", column);
    sql_bind(sql, " WHERE serial > ", value_int(query->after->last_move));
    sql_bind(sql, " AND kind = ", value_text(query->kind->name));
    sql_add(sql, " GROUP BY record)");
}

static void add_from(const struct page_select *selection)
{
    struct sql *sql = selection->sql;
    const struct query *query = selection->query;
    if (selection->part == MOVED_RECORDS) {
        sql_format(sql, " FROM moves moved CROSS JOIN %s t", query->kind->name);
        sql_add(sql, " WHERE t.serial = moved.record AND moved.serial IN ");
        add_moves_since(sql, "min(serial)", query);
    } else if (selection->part == UNMOVED_RECORDS) {
        sql_format(sql, " FROM %s t WHERE t.serial NOT IN ", query->kind->name);
        add_moves_since(sql, "record", query);
    } else if (selection->part == ALL_RECORDS) {
        sql_format(sql, " FROM %s t WHERE TRUE", query->kind->name);
    } else {
        sql_format(sql, " FROM %s t WHERE t.phase %s 0", query->kind->name,
                   selection->part == OPEN_RECORDS ? "=" : "<>");
    }
}

static void add_matches(const struct page_select *selection)
{
    add_from(selection);
    where_add(selection->sql, selection->query, FROM_RECORDS);
    if (selection->query->after)
        add_after(selection, selection->query->after);
}

/* A record's children are few, and the database takes longer to sort rows than to find them. */
static bool is_sorted_afterwards(const struct query *query)
{
    return query->cluster && !query->limit && !query->byte_limit && !query->order.descending;
}

static void add_order(const struct page_select *selection)
{
    struct sql *sql = selection->sql;
    const struct query *query = selection->query;
    const char *ties = ties_descend(query) ? " DESC" : "";
    if (!query->in_any_order && (selection->only || !is_sorted_afterwards(query))) {
        /* Walking the index on time would spare a small sort, and pass all other records. */
        const bool sorts =
            query_index_ranges(query) || (selection->only && query_named_clusters(query));
        add_place(selection, sorts ? " ORDER BY " SQL_UNINDEXED : " ORDER BY ");
        sql_format(sql, "%s%s, t.id%s", query->order.descending ? " DESC" : "",
                   may_be_null(query) ? " NULLS LAST" : "", ties);
        if (!query->cluster)
            sql_format(sql, ", %s%s", SQL_CLUSTER_ID, ties);
    }
    if (query->limit)
        sql_bind(sql, " LIMIT ", value_int((int64_t)query->limit + 1));
}

/* The page is among the open records, which are few, and a page of the ended ones. */
static void add_shortlist(struct sql *sql, const struct query *query)
{
    const struct page_select ended = {sql, query, ENDED_RECORDS};
    sql_format(sql, " FROM %s t WHERE t.serial IN (SELECT t.serial", query->kind->name);
    add_matches(&(struct page_select){sql, query, OPEN_RECORDS});
    sql_add(sql, " UNION ALL SELECT serial FROM (SELECT t.serial");
    add_matches(&ended);
    add_order(&ended);
    sql_add(sql, ") AS ended)");
}

/* A page from several ranges of an index needs a sort, but of no more than a page of each: it
 * reaches no further than the range that would fill it soonest. */
static void add_reach(const struct page_select *selection, const struct filter *ranges)
{
    struct sql *sql = selection->sql;
    struct query of_one = *selection->query;
    const bool descending = of_one.order.descending;
    of_one.one_index_range_of = ranges;
    sql_format(sql, " AND t.sort_time %s COALESCE((SELECT %s((SELECT t.sort_time",
               descending ? ">=" : "<=", descending ? "max" : "min");
    add_matches(&(struct page_select){sql, &of_one, selection->part});
    sql_format(sql, " ORDER BY t.sort_time%s LIMIT 1", descending ? " DESC" : "");
    sql_bind(sql, " OFFSET ", value_int((int64_t)of_one.limit));
    sql_add(sql, ")) FROM ");
    where_add_index_ranges(sql, ranges);
    sql_add(sql, ")");
    bounds_list(sql, ", ", selection->query, !descending);
    sql_bind(sql, ", ", value_int(descending ? 0 : INT64_MAX));
    sql_add(sql, ")");
}

static void build(const struct page_select *selection)
{
    struct sql *sql = selection->sql;
    const struct query *query = selection->query;
    if (selection->only) {
        sql_format(sql, "SELECT t.%s", selection->only);
    } else {
        add_place(selection, "SELECT ");
        sql_add(sql, ", ");
        row_add_columns(sql, query->kind, !query->cluster, part_to_read(query));
    }
    if (final_value(query))
        add_shortlist(sql, query);
    else
        add_matches(selection);
    const struct filter *ranges = query_index_ranges(query);
    if (ranges && selection->part != MOVED_RECORDS)
        add_reach(selection, ranges);
    add_order(selection);
}

void select_page_sql(struct sql *sql, const struct query *query)
{
    build(&(struct page_select){sql, query, ALL_RECORDS});
}

void select_serials_sql(struct sql *sql, struct db *db, const struct query *query)
{
    const struct query scoped = scope_query(db, query, &sql->arena);
    build(&(struct page_select){sql, &scoped, ALL_RECORDS, .only = "serial"});
}

bool select_first_id(struct db *db, const struct query *query, const char **id, struct arena *arena,
                     struct error *err)
{
    SCOPED(sql) sql = {0};
    const struct query scoped = scope_query(db, query, &sql.arena);
    build(&(struct page_select){&sql, &scoped, ALL_RECORDS, .only = "id"});
    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    *id = stmt_next(&row) ? value_copy(arena, stmt_value(&row, 0)).text : NULL;
    return stmt_finish(&row, err);
}

static bool read_part(struct db *db, const struct query *query, enum part part, struct found *found,
                      struct arena *arena, struct error *err)
{
    SCOPED(sql) sql = {0};
    const struct query scoped = scope_query(db, query, &sql.arena);
    build(&(struct page_select){&sql, &scoped, part});
    const size_t byte_limit =
        query->byte_limit && part == ALL_RECORDS ? arena->size + query->byte_limit : SIZE_MAX;
    const struct value cluster = value_copy(arena, value_text(query->cluster));

    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row)) {
        found->cut_short = arena->size > byte_limit;
        if (found->cut_short)
            break;
        struct placed item = {value_copy(arena, stmt_value(&row, 0)), {.kind = query->kind}};
        row_read(&row, 1, cluster, part_to_read(query), &item.record, arena);
        if (!query->with_damaged && !row_check_whole(&item.record, err))
            return false;
        if (query->past)
            past_restate(query->past, &item.record);
        ARENA_PUSH(arena, found->items, found->count) = item;
    }
    return stmt_finish(&row, err);
}

static const char *cluster_or_empty(const struct record *record)
{
    return value_or(record->values[FIELD_CLUSTER], value_text("")).text;
}

static int newest_first(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    if (a->place.integer != b->place.integer)
        return a->place.integer > b->place.integer ? -1 : 1;
    const int by_id = strcmp(record_id(&a->record), record_id(&b->record));
    return by_id ? by_id : strcmp(cluster_or_empty(&a->record), cluster_or_empty(&b->record));
}

static int oldest_first(const void *left, const void *right)
{
    return -newest_first(left, right);
}

static int least_first(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    const int by_place = value_compare(a->place, b->place);
    return by_place ? by_place : strcmp(record_id(&a->record), record_id(&b->record));
}

static bool read_around_moves(struct db *db, const struct query *query, struct found *found,
                              struct arena *arena, struct error *err)
{
    int64_t oldest_move = 0;
    if (!db_get_int(db, "SELECT min(serial) FROM moves", NO_ARGS, &oldest_move, err))
        return false;
    if (oldest_move - 1 > query->after->last_move)
        return error_set(err, ERROR_EXPIRED,
                         "the token in 'after' is too old to page exactly: start again without it");
    if (!read_part(db, query, UNMOVED_RECORDS, found, arena, err) ||
        !read_part(db, query, MOVED_RECORDS, found, arena, err))
        return false;
    if (found->count)
        qsort(found->items, found->count, sizeof *found->items,
              query->order.descending ? newest_first : oldest_first);
    return true;
}

static bool find_last_move(struct db *db, int64_t *last_move, struct error *err)
{
    return db_get_int(db, "SELECT max(serial) FROM moves", NO_ARGS, last_move, err);
}

bool select_page(struct db *db, const struct query *query, struct page *page, struct arena *arena,
                 struct error *err)
{
    int64_t last_move = 0;
    if (query->after && is_by_time(query) && !find_last_move(db, &last_move, err))
        return false;
    struct found found = {0};
    if (query->after && last_move > query->after->last_move
            ? !read_around_moves(db, query, &found, arena, err)
            : !read_part(db, query, ALL_RECORDS, &found, arena, err))
        return false;

    *page = (struct page){.count = query->limit ? MIN(found.count, query->limit) : found.count};
    if (!found.items)
        return true;
    if (is_sorted_afterwards(query))
        qsort(found.items, found.count, sizeof *found.items,
              is_by_time(query) ? oldest_first : least_first);
    page->records = ARENA_NEW(arena, struct record, page->count);
    for (size_t i = 0; i < page->count; i++)
        page->records[i] = found.items[i].record;
    if (page->count == found.count && !found.cut_short)
        return true;

    const struct placed *last = &found.items[page->count - 1];
    struct cursor *next = ARENA_NEW(arena, struct cursor, 1);
    *next = (struct cursor){last->place, record_id(&last->record), cluster_or_empty(&last->record),
                            query->after ? query->after->last_move : 0};
    page->next = next;
    return query->after || find_last_move(db, &next->last_move, err);
}
