#include "store/query/query.h"

#include <ctype.h>

#include "store/base/buffer.h"
#include "store/base/encoding.h"
#include "store/model/kinds.h"
#include "store/query/select.h"
#include "store/query/walk.h"
#include "store/rows/earlier_reports.h"
#include "store/rows/rows.h"

enum { MAX_CLUSTERS_LISTED = 12, MAX_PROFILE_PARTS = 1000, RANKS_PER_QUERY = 512 };

void query_add(struct query *query, struct filter filter, struct arena *arena)
{
    ARENA_PUSH(arena, query->filters, query->filter_count) = filter;
}

void query_where(struct query *query, field_id field, struct value value, struct arena *arena)
{
    struct value *values = ARENA_NEW(arena, struct value, 1);
    *values = value;
    query_add(query, (struct filter){field, .values = values, .count = 1}, arena);
}

struct query query_children(const struct record *parent, const struct kind *kind, field_id link,
                            struct arena *arena)
{
    struct query query = {.kind = kind, .cluster = record_cluster(parent)};
    query_where(&query, link, parent->values[FIELD_ID], arena);
    return query;
}

struct query query_workers(const struct record *attempt, struct arena *arena)
{
    struct query query = query_children(attempt, &worker_kind, WORKER_ATTEMPT_ID, arena);
    query.order.field = WORKER_WORLD_RANK;
    return query;
}

struct query query_profiles(const struct record *task, struct arena *arena)
{
    struct query query = {&profile_kind, record_cluster(task), .order.field = FIELD_START_TIME,
                          .limit = MAX_PROFILE_PARTS};
    query_where(&query, PROFILE_TASK_ID, task->values[TASK_TASK_ID], arena);
    query_where(&query, PROFILE_ATTEMPT_NUMBER, task->values[TASK_ATTEMPT_NUMBER], arena);
    return query;
}

struct query query_operators(const struct record *dataset, struct arena *arena)
{
    struct query query = query_children(dataset, &operator_kind, OPERATOR_DATASET_ID, arena);
    query.order.field = OPERATOR_POSITION;
    return query;
}

bool query_confine_to_job(struct db *db, struct query *query, const struct record *job,
                          struct arena *arena, struct error *err)
{
    struct query of_job = query_children(job, &driver_kind, DRIVER_JOB, arena);
    struct page drivers;
    of_job.with_damaged = true;
    if (!select_page(db, &of_job, &drivers, arena, err))
        return false;
    /* With no driver, ask for an id that nothing has. */
    const size_t count = MAX(drivers.count, 1);
    struct value *ids = ARENA_NEW(arena, struct value, count);
    ids[0] = value_text("ffffffff");
    for (size_t i = 0; i < drivers.count; i++)
        ids[i] = drivers.records[i].values[FIELD_ID];
    query->cluster = record_cluster(job);
    query_add(query, (struct filter){query->kind->job_field, .values = ids, .count = count}, arena);
    return true;
}

const struct cursor *cursor_copy(const struct cursor *cursor, struct arena *arena)
{
    if (!cursor)
        return NULL;
    struct cursor *copy = ARENA_NEW(arena, struct cursor, 1);
    *copy = (struct cursor){value_copy(arena, cursor->place), arena_string(arena, cursor->id),
                            arena_string(arena, cursor->cluster), cursor->last_move};
    return copy;
}

bool select_each(struct db *db, struct query query,
                 void (*visit)(void *context, const struct record *record, struct arena *scratch),
                 void *context, struct error *err)
{
    SCOPED(walk) walk = {query};
    while (!walk_is_done(&walk)) {
        SCOPED(arena) arena = {0};
        struct page page;
        if (!walk_next(db, &walk, &page, &arena, err))
            return false;
        for (size_t i = 0; i < page.count; i++)
            visit(context, &page.records[i], &arena);
    }
    return true;
}

static bool select_matches(struct db *db, const struct kind *kind, const char *cluster,
                           field_id field, const char *id, struct page *page, struct arena *arena,
                           struct error *err)
{
    struct query query = {.kind = kind, .limit = 2, .with_history = true, .in_any_order = true};
    query_where(&query, field, value_text(id), arena);
    if (cluster)
        query_where(&query, FIELD_CLUSTER, value_text(cluster), arena);
    if (!select_page(db, &query, page, arena, err))
        return false;
    /* Sorting would take longer than finding the usual single match. */
    query.in_any_order = false;
    query.order = NEWEST_FIRST;
    query.limit = MAX_CLUSTERS_LISTED;
    return page->count < 2 || select_page(db, &query, page, arena, err);
}

static bool is_ambiguous(const struct page *page, const char *id, struct error *err)
{
    SCOPED(buffer) clusters = {0};
    for (size_t i = 0; i < page->count; i++)
        buffer_put_listed(&clusters, record_cluster(&page->records[i]));
    return error_set(err, ERROR_CONFLICT,
                     "%s '%s' is in several clusters; pick one with ?cluster=: %s%s",
                     page->records[0].kind->singular, id, buffer_text(&clusters),
                     page->next ? ", and more" : "");
}

static const char *in_lower_case(const char *id, struct arena *arena)
{
    char *lower = arena_string(arena, id);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

/* Ray's binary ids are found in either case. A task's starts with one. */
static bool has_hex_ids(const struct kind *kind)
{
    return kind->fields[kind->stem_field ? kind->stem_field : FIELD_ID].type == TYPE_HEX;
}

bool select_one(struct db *db, const struct kind *kind, const char *cluster, const char *id,
                struct record *record, struct arena *arena, struct error *err)
{
    struct page page = {0};
    const bool may_be_a_driver = kind->alias_field && hex_is_valid(id, strlen(id));
    id = has_hex_ids(kind) ? in_lower_case(id, arena) : id;
    if (may_be_a_driver && !select_matches(db, kind, cluster, kind->alias_field,
                                           in_lower_case(id, arena), &page, arena, err))
        return false;
    if (!page.count && !select_matches(db, kind, cluster, FIELD_ID, id, &page, arena, err))
        return false;
    if (!page.count && kind == &cluster_kind) {
        if (!select_matches(db, kind, cluster, CLUSTER_NAME, id, &page, arena, err))
            return false;
        page.count = MIN(page.count, 1);
    }
    if (page.count > 1)
        return is_ambiguous(&page, id, err);
    if (!page.count && cluster)
        return error_set(err, ERROR_NOT_FOUND, "no %s '%s' in cluster '%s'", kind->singular, id,
                         cluster);
    if (!page.count)
        return error_set(err, ERROR_NOT_FOUND, "no %s '%s'", kind->singular, id);
    *record = page.records[0];
    return true;
}

bool select_even_if_damaged(struct db *db, const struct kind *kind, const char *cluster,
                            const char *id, const struct record **record, struct arena *arena,
                            struct error *err)
{
    struct query query = {kind, cluster, .with_history = true, .with_damaged = true,
                          .in_any_order = true};
    struct page page;
    query_where(&query, FIELD_ID, value_text(id), arena);
    if (!select_page(db, &query, &page, arena, err))
        return false;
    *record = page.count ? page.records : NULL;
    return true;
}

bool select_exactly(struct db *db, const struct kind *kind, const char *cluster, const char *id,
                    const struct record **record, struct arena *arena, struct error *err)
{
    return select_even_if_damaged(db, kind, cluster, id, record, arena, err) &&
           (!*record || row_check_whole(*record, err));
}

bool select_whole_histories(struct db *db, struct page *page, struct arena *arena,
                            struct error *err)
{
    for (size_t i = 0; i < page->count; i++) {
        if (!earlier_reports_restore(db, &page->records[i], arena, err))
            return false;
        record_forget_idle_polls(&page->records[i], 0, arena);
    }
    return true;
}

bool select_has_more_than(struct db *db, struct query query, size_t count, bool *has_more,
                          struct error *err)
{
    SCOPED(sql) sql = {0};
    int64_t found = 0;
    query.limit = count;
    query.in_any_order = true;
    sql_add(&sql, "SELECT count(*) FROM (");
    select_serials_sql(&sql, db, &query);
    sql_add(&sql, ") AS found");
    const bool ok = db_get_int(db, sql_text(&sql), sql_args(&sql), &found, err);
    *has_more = (size_t)found > count;
    return ok;
}

/* The last is repeated, to fill the list up to one of a few sizes that stay prepared. */
static struct filter first_workers_of(const struct record *attempt, struct ranks ranks,
                                      struct arena *arena)
{
    size_t size = RANKS_PER_QUERY;
    while (size / 8 >= ranks.count)
        size /= 8;
    struct value *ids = ARENA_NEW(arena, struct value, size);
    for (size_t i = 0; i < size; i++)
        ids[i] = worker_id(record_id(attempt), ranks.items[MIN(i, ranks.count - 1)], arena);
    return (struct filter){FIELD_ID, .values = ids, .count = size};
}

bool select_workers_by_rank(struct db *db, const struct record *attempt, struct ranks ranks,
                            struct page *workers, struct arena *arena, struct error *err)
{
    *workers = (struct page){0};
    for (size_t first = 0; first < ranks.count; first += RANKS_PER_QUERY) {
        const struct ranks rest = {ranks.items + first, ranks.count - first};
        struct query query = {&worker_kind, record_cluster(attempt),
                              .order.field = WORKER_WORLD_RANK, .with_history = true};
        query_add(&query, first_workers_of(attempt, rest, arena), arena);
        struct page page;
        if (!select_page(db, &query, &page, arena, err))
            return false;
        for (size_t i = 0; i < page.count; i++)
            ARENA_PUSH(arena, workers->records, workers->count) = page.records[i];
    }
    return true;
}
