#include "store/write/sweeps.h"

#include "store/model/kinds.h"
#include "store/query/index_choice.h"
#include "store/query/where.h"

/* Ended records count, since passing over them takes time too. */
enum { RECORDS_PER_SLICE = 5000 };

/* A record whose time changes meanwhile may be missed, but that change has judged it already. */
struct sweep_position {
    int64_t time, serial;
};

static struct query dependents(const struct sweep *sweep, struct arena *arena)
{
    struct query query = {sweep->kind, sweep->cluster};
    if (sweep->link != FIELD_CLUSTER)
        query_where(&query, sweep->link, value_text(sweep->evidence), arena);
    return query;
}

static void add_remaining(struct sql *sql, const struct sweep *sweep, struct sweep_position after)
{
    const struct query query = dependents(sweep, &sql->arena);
    const char *hint = query_is_narrow(&query) ? SQL_UNINDEXED : "";
    sql_format(sql, " FROM %s t WHERE %st.sort_time", sweep->kind->name, hint);
    sql_bind(sql, " >= ", value_int(after.time));
    sql_bind(sql, " AND (t.sort_time <> ", value_int(after.time));
    sql_bind(sql, " OR " SQL_UNINDEXED "t.serial > ", value_int(after.serial));
    sql_add(sql, ")");
    where_add(sql, &query, FROM_RECORDS);
    sql_format(sql, " ORDER BY %st.sort_time, t.serial", hint);
}

/* Neither statement needs a reply, so neither costs a round trip. */
static bool take_slice(struct db *db, const struct sweep *sweep, struct sweep_position after,
                       struct error *err)
{
    const struct value kind = value_text(sweep->kind->name), due = value_int(sweep->due);
    SCOPED(sql) sql = {0};
    sql_bind(&sql, INTO_RECHECKS "SELECT ", kind);
    sql_bind(&sql, ", cluster, id, ", due);
    sql_add(&sql, " FROM (SELECT t.cluster, t.id, t.phase");
    add_remaining(&sql, sweep, after);
    sql_format(&sql, " LIMIT %d) AS slice WHERE phase <> %d" OR_SOONER, RECORDS_PER_SLICE,
               PHASE_ENDED);
    if (!db_run(db, sql_text(&sql), sql_args(&sql), err))
        return false;

    sql_reset(&sql);
    sql_bind(&sql,
             "INSERT INTO sweeps (kind, cluster, link, evidence, due, after_time, after_serial)"
             " SELECT ",
             kind);
    sql_bind(&sql, ", t.cluster, ", value_int(sweep->link));
    sql_bind(&sql, ", ", value_text(sweep->evidence));
    sql_bind(&sql, ", ", due);
    sql_add(&sql, ", t.sort_time, t.serial");
    add_remaining(&sql, sweep, after);
    sql_format(&sql,
               " LIMIT 1 OFFSET %d ON CONFLICT (kind, cluster, link, evidence) DO UPDATE SET"
               " due = excluded.due, after_time = excluded.after_time,"
               " after_serial = excluded.after_serial",
               RECORDS_PER_SLICE - 1);
    return db_run(db, sql_text(&sql), sql_args(&sql), err);
}

/* Whether the first slice would queue anything, or leave more to do. */
static bool find_any(struct workset *set, const struct sweep *sweep, int64_t *found,
                     struct error *err)
{
    struct sql *sql = &set->sql;
    sql_reset(sql);
    const struct query query = dependents(sweep, &sql->arena);
    sql_bind(sql, "SELECT min(phase) <> ", value_int(PHASE_ENDED));
    sql_bind(sql, " OR count(*) = ", value_int(RECORDS_PER_SLICE));
    sql_add(sql, " FROM (SELECT t.phase FROM ");
    sql_add(sql, sweep->kind->name);
    sql_add(sql, " t WHERE TRUE");
    where_add(sql, &query, FROM_RECORDS);
    sql_bind(sql, " LIMIT ", value_int(RECORDS_PER_SLICE));
    sql_add(sql, ") AS slice");
    return db_get_int(set->db, sql_text(sql), sql_args(sql), found, err);
}

/* Most sweeps find nothing, as most actors outlive their tasks. Asking is cheaper than a slice,
 * unless it takes a round trip. */
bool sweep_start(struct workset *set, const struct sweep *sweep, struct error *err)
{
    int64_t is_needed = db_is_remote(set->db);
    bool has_kind = false;
    if (!is_needed && (!workset_may_have(set, sweep->kind, sweep->cluster, &has_kind, err) ||
                       (has_kind && !find_any(set, sweep, &is_needed, err))))
        return false;
    return !is_needed || take_slice(set->db, sweep, (struct sweep_position){0}, err);
}

bool sweeps_go_on(struct db *db, int64_t now, struct error *err)
{
    enum { KIND, KEY, LINK, EVIDENCE, CLUSTER, DUE, TIME, SERIAL, COLUMNS };
    static const char next[] = "SELECT kind, cluster, link, evidence, " SQL_CLUSTER_ID
                               ", due, after_time, after_serial FROM sweeps t"
                               " WHERE due <= ?1 ORDER BY due DESC LIMIT 1";
    static const char done[] =
        "DELETE FROM sweeps WHERE kind = ?1 AND cluster = ?2 AND link = ?3 AND evidence = ?4";
    SCOPED(arena) arena = {0};
    struct value found[COLUMNS] = {0};
    SCOPED(stmt) row = stmt_start(db, next, ARGS(value_int(now)));
    while (stmt_next(&row))
        for (int i = 0; i < COLUMNS; i++)
            found[i] = value_copy(&arena, stmt_value(&row, i));
    if (!stmt_finish(&row, err))
        return false;
    if (!value_is_set(found[KIND]))
        return true;

    const struct sweep sweep = {kind_named(found[KIND].text), found[CLUSTER].text,
                                (field_id)found[LINK].integer, found[EVIDENCE].text,
                                found[DUE].integer};
    const bool is_valid = sweep.kind && sweep.link < sweep.kind->field_count;
    return db_run(db, done, (struct args){found, EVIDENCE + 1}, err) &&
           (!is_valid ||
            take_slice(db, &sweep,
                       (struct sweep_position){found[TIME].integer, found[SERIAL].integer}, err));
}
