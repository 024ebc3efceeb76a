#include "store/query/walk.h"

#include "store/query/scope.h"
#include "store/query/select.h"
#include "store/query/where.h"

enum { RECORDS_PER_PAGE = 512 };

static size_t serial_count(const struct walk *walk)
{
    return walk->serials.size / sizeof(int64_t);
}

static int64_t serial_at(const struct walk *walk, size_t place)
{
    int64_t serial;
    memcpy(&serial, walk->serials.data + place * sizeof serial, sizeof serial);
    return serial;
}

static bool begin(struct db *db, struct walk *walk, struct error *err)
{
    const size_t limit = walk->query.limit ? walk->query.limit : SIZE_MAX;
    SCOPED(sql) sql = {0};
    select_serials_sql(&sql, db, &walk->query);
    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (serial_count(walk) < limit && stmt_next(&row)) {
        const int64_t serial = stmt_value(&row, 0).integer;
        buffer_append(&walk->serials, &serial, sizeof serial);
    }
    walk->has_begun = true;
    return stmt_finish(&row, err);
}

static void build_page(struct sql *sql, struct db *db, const struct walk *walk, size_t count)
{
    const struct query *query = &walk->query;
    /* Zeroes, which match nothing, fill the list up to one of a few sizes that stay prepared. */
    size_t size = RECORDS_PER_PAGE;
    while (size / 4 >= count && size > 2)
        size /= 4;
    sql_add(sql, "WITH wanted (place, serial) AS (VALUES ");
    for (size_t i = 0; i < size; i++) {
        sql_add(sql, i ? ", (" : "(");
        buffer_put_int(&sql->text, (int64_t)i);
        sql_bind(sql, ", ", value_int(i < count ? serial_at(walk, walk->next + i) : 0));
        sql_add(sql, ")");
    }
    sql_add(sql, ") SELECT wanted.place, ");
    row_add_columns(sql, query->kind, !query->cluster, part_to_read(query));
    sql_format(sql, " FROM wanted CROSS JOIN %s t WHERE t.serial = wanted.serial",
               query->kind->name);
    /* A deleted row's serial may be given to another. The CASE keeps indexes out of the test. */
    if (walk->spans_snapshots) {
        sql_add(sql, " AND CASE WHEN TRUE");
        where_add(sql, query, FROM_RECORDS);
        scope_add(sql, db, "t.cluster");
        sql_add(sql, " THEN TRUE ELSE FALSE END");
    }
    /* SQLite keeps the order of a CROSS JOIN, and would copy each row to sort it. */
    sql_add(sql, db_is_remote(db) ? " ORDER BY wanted.place" : "");
}

bool walk_next(struct db *db, struct walk *walk, struct page *page, struct arena *arena,
               struct error *err)
{
    const struct query *query = &walk->query;
    *page = (struct page){0};
    if (!walk->has_begun && !begin(db, walk, err))
        return false;
    size_t count = MIN(serial_count(walk) - walk->next, RECORDS_PER_PAGE);
    if (!count)
        return true;

    SCOPED(sql) sql = {0};
    build_page(&sql, db, walk, count);
    const struct value cluster = value_copy(arena, value_text(query->cluster));
    page->records = ARENA_NEW(arena, struct record, count);
    const size_t byte_limit = query->byte_limit ? arena->size + query->byte_limit : SIZE_MAX;
    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row)) {
        if (arena->size > byte_limit) {
            count = (size_t)stmt_value(&row, 0).integer;
            break;
        }
        struct record *record = &page->records[page->count++];
        record->kind = query->kind;
        row_read(&row, 1, cluster, part_to_read(query), record, arena);
        if (!query->with_damaged && !row_check_whole(record, err))
            return false;
    }
    walk->next += count;
    return stmt_finish(&row, err);
}

bool walk_is_done(const struct walk *walk)
{
    return walk->has_begun && walk->next == serial_count(walk);
}

void walk_release(struct walk *walk)
{
    buffer_release(&walk->serials);
}
