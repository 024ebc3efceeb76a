#include "store/query/failures.h"

#include "store/query/index_choice.h"
#include "store/query/relations.h"
#include "store/query/scope.h"
#include "store/query/where.h"

#define OF_ITS_RUN "a.run_id = t.id AND " SQL_UNINDEXED "a.cluster = t.cluster"
#define NO_TEXT "CAST(NULL AS TEXT)"
#define NO_HOURS "CAST(NULL AS FLOAT), CAST(NULL AS FLOAT)"

enum {
    COLUMN_TIME,
    COLUMN_PLACE, /* the kind and the id, which order those of one time */
    COLUMN_CLUSTER,
    COLUMN_KIND,
    COLUMN_ID,
    COLUMN_FAILURE,
    COLUMN_RUN_ID,
    COLUMN_NAME,
    COLUMN_GPU_HOURS,
    COLUMN_LOST_GPU_HOURS,
    COLUMN_TRAITS,
};

/* Where a kind's failures are. `t` is the run or the job. */
struct failed_kind {
    const struct kind *kind;
    const char *failed;  /* the alias of the record that failed */
    const char *columns; /* from COLUMN_RUN_ID up to the traits */
    const char *host;
    const char *rows; /* NULL for attempts */
};

static const struct failed_kind sources[] = {
    {&attempt_kind, "a", "t.id AS run_id, t.name, a.failed_gpu_hours, a.lost_gpu_hours",
     "COALESCE(n.hostname, a.failure_node_ip, n.node_ip)"},
    {&run_kind, "t", "t.id AS run_id, t.name, " NO_HOURS, NO_TEXT,
     " FROM runs t WHERE NOT EXISTS (SELECT 1 FROM attempts a WHERE " OF_ITS_RUN
     " AND " SQL_UNINDEXED "a.failure_signature = t.failure_signature)"},
    {&job_kind, "t", NO_TEXT ", t.submission_id, " NO_HOURS, NO_TEXT,
     " FROM jobs t WHERE NOT EXISTS (SELECT 1 FROM drivers d CROSS JOIN runs r"
     " WHERE d.job = t.id AND d.cluster = t.cluster AND r.job_id = d.id AND r.cluster = d.cluster"
     " AND " SQL_UNINDEXED "r.failure_cause IS NOT NULL)"},
};

static const char *trait_sql(const struct failed_kind *source, enum failure_trait trait,
                             struct arena *arena)
{
    static const char *const columns[TRAIT_COUNT] = {[TRAIT_CAUSE] = "failure_cause",
                                                     [TRAIT_SIGNATURE] = "failure_signature",
                                                     [TRAIT_CATEGORY] = "failure_category",
                                                     [TRAIT_BLAME] = "failure_blame"};
    return columns[trait] ? arena_printf(arena, "%s.%s", source->failed, columns[trait])
                          : source->host;
}

static const char *time_sql(const struct failed_kind *source, struct arena *arena)
{
    return arena_printf(arena, "COALESCE(%s.end_time, %s.sort_time)", source->failed,
                        source->failed);
}

/* Joins attempts and their runs, led by whichever the query narrows more. */
static void add_attempts(struct sql *sql, const struct failure_query *query, const char *more)
{
    const bool attempts_lead = (value_is_set(query->since) || query->traits[TRAIT_SIGNATURE]) &&
                               best_selectivity(&query->runs) < BY_GROUP;
    if (attempts_lead)
        sql_format(sql,
                   " FROM attempts a CROSS JOIN runs t%s"
                   " WHERE t.id = " SQL_UNINDEXED "a.run_id AND t.cluster = " SQL_UNINDEXED
                   "a.cluster",
                   more);
    else
        sql_format(sql, " FROM runs t CROSS JOIN attempts a%s WHERE " OF_ITS_RUN, more);
}

static void add_owners(struct sql *sql, struct db *db, const struct query *runs, bool are_jobs)
{
    struct query jobs = {&job_kind, .now = runs->now};
    for (size_t i = 0; i < runs->filter_count; i++)
        if (runs->filters[i].field == FIELD_CLUSTER)
            query_add(&jobs, runs->filters[i], &sql->arena);
    const struct query scoped = scope_query(db, are_jobs ? &jobs : runs, &sql->arena);
    where_add(sql, &scoped, FROM_RECORDS);
}

/* A storage service fails whoever writes to it, and a cloud may take back any machine. */
static void add_host_fault(struct sql *sql, const struct failed_kind *source)
{
    struct arena *arena = &sql->arena;
    sql_format(sql,
               " AND %s <> '' AND %s = 'infrastructure' AND %s <> 'storage_error'"
               " AND %s <> 'node_preempted'",
               source->host, trait_sql(source, TRAIT_BLAME, arena),
               trait_sql(source, TRAIT_CATEGORY, arena), trait_sql(source, TRAIT_CAUSE, arena));
}

static void add_conditions(struct sql *sql, const struct failed_kind *source,
                           const struct failure_query *query)
{
    struct arena *arena = &sql->arena;
    sql_format(sql, " AND %s IS NOT NULL", trait_sql(source, TRAIT_CAUSE, arena));
    for (enum failure_trait trait = 0; trait < (int)TRAIT_COUNT; trait++) {
        const char *wanted = query->traits[trait];
        if (!wanted)
            continue;
        /* Of the traits, only a signature is rare enough for its index to lead. */
        sql_format(sql, " AND %s%s", trait == TRAIT_SIGNATURE ? "" : SQL_UNINDEXED,
                   trait_sql(source, trait, arena));
        if (*wanted)
            sql_bind(sql, " = ", value_text(wanted));
        else
            sql_add(sql, " IS NULL");
    }
    if (value_is_set(query->since))
        sql_bind(sql, arena_printf(arena, " AND %s >= ", time_sql(source, arena)), query->since);
    if (value_is_set(query->until))
        sql_bind(sql, arena_printf(arena, " AND %s <= ", time_sql(source, arena)), query->until);
    if (query->only_host_faults)
        add_host_fault(sql, source);
}

static void add_columns(struct sql *sql, const struct failed_kind *source)
{
    const char *kind = source->kind->name, *failed = source->failed;
    sql_format(sql,
               "SELECT %s AS failed_time, '%s/' || %s.id AS place, " SQL_CLUSTER_ID
               " AS cluster_id, '%s', %s.id, %s.failure, %s",
               time_sql(source, &sql->arena), kind, failed, kind, failed, failed, source->columns);
    for (enum failure_trait trait = 0; trait < (int)TRAIT_COUNT; trait++)
        sql_format(sql, ", %s", trait_sql(source, trait, &sql->arena));
}

static void add_failures(struct sql *sql, struct db *db, const struct failure_query *query)
{
    const char *before = " FROM (";
    for (const struct failed_kind *source = sources; source < sources + COUNT(sources); source++) {
        if (!(query->kinds & kind_bit(source->kind)))
            continue;
        sql_add(sql, before);
        before = " UNION ALL ";
        add_columns(sql, source);
        if (source->rows)
            sql_add(sql, source->rows);
        else
            add_attempts(
                sql, query,
                " LEFT JOIN nodes n ON n.id = a.failure_node_id AND n.cluster = a.cluster");
        add_conditions(sql, source, query);
        add_owners(sql, db, &query->runs, source->kind == &job_kind);
    }
    sql_add(sql, ") AS failures");
}

static struct failure_row read_failure(struct stmt *row)
{
    struct failure_row failure = {kind_named(stmt_value(row, COLUMN_KIND).text),
                                  stmt_value(row, COLUMN_ID),
                                  stmt_value(row, COLUMN_RUN_ID),
                                  stmt_value(row, COLUMN_CLUSTER),
                                  stmt_value(row, COLUMN_NAME),
                                  stmt_value(row, COLUMN_FAILURE),
                                  .gpu_hours = stmt_value(row, COLUMN_GPU_HOURS),
                                  .lost_gpu_hours = stmt_value(row, COLUMN_LOST_GPU_HOURS),
                                  .time = stmt_value(row, COLUMN_TIME).integer};
    for (int trait = 0; trait < TRAIT_COUNT; trait++)
        failure.traits[trait] = stmt_value(row, COLUMN_TRAITS + trait);
    return failure;
}

bool select_failures(struct db *db, const struct failure_query *query,
                     void (*visit)(void *context, const struct failure_row *row), void *context,
                     struct error *err)
{
    SCOPED(sql) sql = {0};
    sql_add(&sql, "SELECT *");
    add_failures(&sql, db, query);
    if (query->after) {
        sql_bind(&sql, " WHERE failed_time <= ", query->after->place);
        sql_bind(&sql, " AND (failed_time < ", query->after->place);
        sql_bind(&sql, " OR (place, cluster_id) > (", value_text(query->after->id));
        sql_bind(&sql, ", ", value_text(query->after->cluster));
        sql_add(&sql, "))");
    }
    sql_add(&sql, " ORDER BY failed_time DESC, place, cluster_id");
    if (query->limit)
        sql_bind(&sql, " LIMIT ", value_int((int64_t)query->limit));

    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row)) {
        const struct failure_row failure = read_failure(&row);
        visit(context, &failure);
    }
    return stmt_finish(&row, err);
}

bool select_failure_count(struct db *db, const struct failure_query *query, int64_t *count,
                          struct error *err)
{
    SCOPED(sql) sql = {0};
    sql_add(&sql, "SELECT count(*)");
    add_failures(&sql, db, query);
    return db_get_int(db, sql_text(&sql), sql_args(&sql), count, err);
}

struct cursor failure_cursor(const struct failure_row *row, struct arena *arena)
{
    return (struct cursor){value_int(row->time),
                           arena_printf(arena, "%s/%s", row->kind->name, row->id.text),
                           arena_string(arena, row->cluster.text)};
}

bool select_attempts_hosted(struct db *db, const struct failure_query *query,
                            void (*visit)(void *context, struct value host, int64_t attempts),
                            void *context, struct error *err)
{
    SCOPED(sql) sql = {0};
    sql_add(&sql, "SELECT host, count(*) FROM (SELECT DISTINCT a.serial, " SQL_HOST " AS host");
    add_attempts(&sql, query, " CROSS JOIN " SQL_WORKERS_ON_NODES);
    sql_add(&sql, " AND " SQL_WORKER_OF("a"));
    /* As `since` and `until` in a list of attempts. */
    if (value_is_set(query->since)) {
        sql_bind(&sql, " AND (a.phase = 0 OR COALESCE(a.end_time, a.sort_time) >= ", query->since);
        sql_add(&sql, ")");
    }
    if (value_is_set(query->until))
        sql_bind(&sql, " AND a.sort_time <= ", query->until);
    add_owners(&sql, db, &query->runs, false);
    sql_add(&sql, ") AS hosted GROUP BY host");

    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row))
        visit(context, stmt_value(&row, 0), stmt_value(&row, 1).integer);
    return stmt_finish(&row, err);
}
