#include "store/query/change_log.h"

#include <inttypes.h>

#include "store/query/scope.h"
#include "store/query/where.h"

enum { CHANGES_PER_PAGE = 1000 };

bool changes_cover(const struct kind *kind)
{
    return !kind->uncounted && !kind->mirrors_a_list;
}

bool changes_latest(struct db *db, int64_t *serial, struct error *err)
{
    *serial = 0;
    return db_get_int(db, "SELECT max(serial) FROM changes", NO_ARGS, serial, err);
}

static void where_clusters(struct sql *sql, struct db *db, const struct change_query *query)
{
    scope_add(sql, db, "t.cluster");
    if (!query->clusters.count)
        return;
    sql_add(sql, " AND t.cluster IN ");
    where_add_cluster_keys(sql, &query->clusters);
}

static bool expire(int64_t after, const char *why, struct error *err)
{
    return error_set(err, ERROR_EXPIRED,
                     "change %" PRId64
                     " %s; read the records afresh, and listen without Last-Event-ID",
                     after, why);
}

static bool check_nothing_lost(struct db *db, const struct change_query *query, struct error *err)
{
    SCOPED(sql) sql = {0};
    sql_bind(&sql, "SELECT DISTINCT t.kind FROM trimmed_changes t WHERE t.serial > ",
             value_int(query->after));
    where_clusters(&sql, db, query);
    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row)) {
        const struct kind *kind = kind_named(stmt_value(&row, 0).text);
        if (!kind || query->kinds & kind_bit(kind))
            return expire(query->after, "is too old, and some after it have been pruned", err);
    }
    return stmt_finish(&row, err);
}

/* `start` is the cursor, moved past what has been trimmed. */
static bool check_cursor(struct db *db, const struct change_query *query, int64_t latest,
                         int64_t *start, struct error *err)
{
    int64_t oldest = 1;
    if (query->after > latest)
        return expire(query->after, "is not from this database", err);
    if (!db_get_int(db, "SELECT min(serial) FROM changes", NO_ARGS, &oldest, err))
        return false;
    *start = MAX(query->after, oldest - 1);
    return *start == query->after || check_nothing_lost(db, query, err);
}

bool changes_check_cursor(struct db *db, const struct change_query *query, struct error *err)
{
    int64_t latest, start;
    return changes_latest(db, &latest, err) && check_cursor(db, query, latest, &start, err);
}

static const char *text_at(struct stmt *row, int column, struct arena *arena)
{
    const struct value value = value_copy(arena, stmt_value(row, column));
    return value_is_set(value) ? value.text : NULL;
}

bool changes_select(struct db *db, const struct change_query *query, struct change_page *page,
                    struct arena *arena, struct error *err)
{
    int64_t latest, start = 0;
    if (!changes_latest(db, &latest, err) || !check_cursor(db, query, latest, &start, err))
        return false;
    *page = (struct change_page){.read_to = MIN(latest, start + CHANGES_PER_PAGE)};
    page->is_latest = page->read_to == latest;

    SCOPED(sql) sql = {0};
    sql_bind(&sql,
             "SELECT t.serial, t.kind, " SQL_CLUSTER_ID ", t.id, t.status, t.previous_status,"
             " t.inferred, t.time, t.stalled FROM changes t WHERE t.serial > ",
             value_int(query->after));
    sql_bind(&sql, " AND t.serial <= ", value_int(page->read_to));
    where_clusters(&sql, db, query);
    sql_add(&sql, " ORDER BY t.serial");

    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row)) {
        const struct kind *kind = kind_named(stmt_value(&row, 1).text);
        if (kind && query->kinds & kind_bit(kind))
            ARENA_PUSH(arena, page->changes, page->count) =
                (struct change){stmt_value(&row, 0).integer, kind,
                                text_at(&row, 2, arena),     text_at(&row, 3, arena),
                                text_at(&row, 4, arena),     text_at(&row, 5, arena),
                                stmt_value(&row, 6).integer, stmt_value(&row, 7).integer,
                                stmt_value(&row, 8)};
    }
    return stmt_finish(&row, err);
}

bool changes_read_mask(struct db *db, int64_t *serial, struct change_mask *changed,
                       struct error *err)
{
    const int64_t after = *serial;
    int64_t latest;
    if (!changes_latest(db, &latest, err))
        return false;
    *serial = latest;
    if (latest == after)
        return true;
    if (latest < after || latest - after > CHANGES_PER_PAGE) {
        change_mask_add_everything(changed);
        return true;
    }
    SCOPED(stmt) row =
        stmt_start(db, "SELECT kind, id FROM changes WHERE serial > ?1", ARGS(value_int(after)));
    while (stmt_next(&row)) {
        const struct kind *kind = kind_named(stmt_value(&row, 0).text);
        /* A job may be waited for by its driver's id. */
        if (!kind || kind->alias_field)
            change_mask_add_everything(changed);
        else if (kind->is_numerous)
            change_mask_add_kind(changed, kind);
        else
            change_mask_add_id(changed, kind, stmt_value(&row, 1).text);
    }
    if (stmt_finish(&row, err))
        return true;
    *serial = after;
    return false;
}
