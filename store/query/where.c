#include "store/query/where.h"

#include "store/base/encoding.h"
#include "store/model/kinds.h"
#include "store/model/members.h"
#include "store/query/bounds.h"
#include "store/query/index_choice.h"
#include "store/query/past.h"
#include "store/query/relations.h"
#include "store/rows/columns.h"
#include "store/rows/counters.h"

struct where {
    struct sql *sql;
    const struct query *query;
    enum source_table table;
    enum selectivity best_selectivity;
};

static const char *index_hint(const struct where *where, enum selectivity selectivity)
{
    const bool may_be_used = where->table == FROM_COUNTERS ||
                             index_may_serve(where->query, where->best_selectivity, selectivity);
    return may_be_used ? "" : SQL_UNINDEXED;
}

/* As record_value() in live.h. */
static void live_add_sql(struct sql *sql, const struct query *query, field_id field)
{
    const struct field *fields = query->kind->fields;
    if (!fields[field].rate) {
        sql_add(
            sql,
            "(SELECT CASE WHEN whole = 0 THEN NULL WHEN part > whole THEN 1 WHEN part < 0 THEN 0"
            " ELSE part / whole END FROM (SELECT ");
        where_add_field(sql, query, RUN_RUNNING, FROM_RECORDS);
        if (fields[field].less) {
            sql_add(sql, " - ");
            where_add_field(sql, query, fields[field].less, FROM_RECORDS);
        }
        sql_add(sql, " AS part, ");
        where_add_field(sql, query, FIELD_DURATION, FROM_RECORDS);
        sql_add(sql, " AS whole) AS share)");
        return;
    }
    const char *until = fields[kind_counted_until(query->kind, field)].name;
    sql_format(sql, "(t.%s + COALESCE(t.%s * (CASE WHEN t.%s < ", fields[field].name,
               fields[fields[field].rate].name, until);
    sql_bind(sql, "", value_int(query->now));
    sql_bind(sql, " THEN ", value_int(query->now));
    sql_format(sql, " - t.%s END / CAST(1e9 AS FLOAT)), 0))", until);
}

void where_add_field(struct sql *sql, const struct query *query, field_id field,
                     enum source_table table)
{
    const struct kind *kind = query->kind;
    if (field == FIELD_CLUSTER) {
        sql_add(sql, SQL_CLUSTER_ID);
    } else if (field == FIELD_STATUS && query->past) {
        past_add_status(sql, query);
    } else if (field == FIELD_DURATION) {
        sql_bind(sql,
                 "(SELECT CASE WHEN ns < 0 THEN 0 ELSE ns END / CAST(1e9 AS FLOAT) FROM (SELECT "
                 "CASE WHEN "
                 "t.phase = 0 THEN ",
                 value_int(query->now));
        sql_add(sql, " ELSE t.end_time END - t.start_time AS ns) AS duration)");
    } else if (kind->fields[field].flags & IS_LIVE) {
        live_add_sql(sql, query, field);
    } else if (table == FROM_COUNTERS && field != FIELD_STATUS) {
        sql_add(sql, field == kind->job_field ? "t.job" : "t.grouped");
    } else {
        column_add_sql(sql, kind, field);
    }
}

void where_add_member(struct sql *sql, const struct kind *kind, field_id field, const char *name)
{
    sql_format(sql, "member_key(t.%s", kind->fields[field].name);
    sql_bind(sql, ", ", value_text(members_root(kind, field)));
    sql_bind(sql, ", ", value_text(name));
    sql_add(sql, ")");
}

static void add_field(const struct where *where, const struct filter *filter)
{
    if (filter->field != FIELD_STATUS || !where->query->past)
        sql_add(where->sql, index_hint(where, selectivity_of(where->query->kind, filter)));
    where_add_field(where->sql, where->query, filter->field, where->table);
}

void where_add_list(struct sql *sql, const char *before, const struct filter *filter)
{
    sql_add(sql, before);
    for (size_t i = 0; i < filter->count; i++)
        sql_bind(sql, i ? ", " : " IN (", filter->values[i]);
    sql_add(sql, ")");
}

void where_add_cluster_keys(struct sql *sql, const struct filter *filter)
{
    if (filter->names_teams) {
        where_add_list(sql, "(SELECT key FROM cluster_keys WHERE team", filter);
        sql_add(sql, filter_has_null(filter) ? " OR team IS NULL" : "");
    } else {
        where_add_list(sql, "(SELECT key FROM cluster_keys WHERE id", filter);
        where_add_list(sql, " UNION SELECT cluster FROM clusters WHERE name", filter);
    }
    sql_add(sql, ")");
}

void where_add_index_ranges(struct sql *sql, const struct filter *filter)
{
    if (filter->field == FIELD_CLUSTER) {
        sql_add(sql, "cluster_keys index_range WHERE index_range.key IN ");
        where_add_cluster_keys(sql, filter);
        return;
    }
    for (size_t i = 0; i < filter->count; i++) {
        sql_bind(sql, i ? " UNION SELECT " : "(SELECT ", filter->values[i]);
        sql_add(sql, " AS key");
    }
    sql_add(sql, ") AS index_range");
}

static void add_cluster_match(const struct where *where, const struct filter *filter)
{
    const char *hint = filter->only_checks ? SQL_UNINDEXED : index_hint(where, BY_CLUSTER);
    sql_format(where->sql, "(%st.cluster IN ", hint);
    where_add_cluster_keys(where->sql, filter);
    sql_add(where->sql, *hint ? ") IS TRUE" : ")"); /* a look-up for each row, and not a join */
}

/* Ray counts jobs in four bytes, lowest first. The zeroes tell them from dates like 20260131. */
static bool are_job_ids(const struct filter *filter)
{
    for (size_t i = 0; i < filter->count; i++)
        if (filter->values[i].size != 8 || !hex_is_valid(filter->values[i].text, 8) ||
            strcmp(filter->values[i].text + 6, "00") != 0)
            return false;
    return true;
}

/* Records name a job by its driver's id, and users often by its submission id. */
static void add_job_match(const struct where *where, const struct filter *filter)
{
    struct sql *sql = where->sql;
    add_field(where, filter);
    where_add_list(sql, "", filter);
    if (are_job_ids(filter))
        return;
    sql_add(sql, " OR (");
    add_field(where, filter);
    where_add_list(sql, ", t.cluster) IN (SELECT id, cluster FROM drivers WHERE job", filter);
    sql_add(sql, ")");
    if (where->query->kind->submission_field) {
        sql_add(sql, " OR ");
        where_add_field(sql, where->query, where->query->kind->submission_field, where->table);
        where_add_list(sql, "", filter);
    }
}

static void add_id_in_named_clusters(const struct where *where, const struct filter *ids)
{
    const struct filter *clusters = query_named_clusters(where->query);
    where_add_list(where->sql, "t.id", ids);
    if (clusters) {
        sql_add(where->sql, " AND t.cluster IN ");
        where_add_cluster_keys(where->sql, clusters);
    }
}

static void add_driver_match(const struct where *where, const struct filter *filter)
{
    sql_add(where->sql, "(t.id, t.cluster) IN (SELECT t.job, t.cluster FROM drivers t WHERE ");
    add_id_in_named_clusters(where, filter);
    sql_add(where->sql, ") OR ");
    add_id_in_named_clusters(where, filter);
}

static void add_stem_match(const struct where *where, const struct filter *filter)
{
    struct sql *sql = where->sql;
    for (size_t i = 0; i < filter->count; i++) {
        const char *stem = value_or(filter->values[i], value_text("")).text;
        sql_add(sql, i ? " OR " : "");
        sql_bind(sql, "t.id > ", value_text(arena_printf(&sql->arena, "%s.", stem)));
        sql_bind(sql, " AND t.id < ", value_text(arena_printf(&sql->arena, "%s/", stem)));
        sql_add(sql, " AND ");
        where_add_field(sql, where->query, filter->field, where->table);
        sql_bind(sql, " = ", filter->values[i]);
    }
}

static void add_abridged_match(const struct where *where, const struct filter *filter)
{
    enum { INDEXED_SIZE = 8 };
    struct sql *sql = where->sql;
    const struct kind *kind = where->query->kind;
    const char *name = kind->fields[filter->field].name;
    sql_format(sql, "%ssubstr(t.%s, 1, %d)", index_hint(where, selectivity_of(kind, filter)), name,
               INDEXED_SIZE);
    for (size_t i = 0; i < filter->count; i++) {
        struct value start = filter->values[i];
        if (start.size > INDEXED_SIZE)
            start = value_text_copy(&sql->arena, start.text, INDEXED_SIZE);
        sql_bind(sql, i ? ", " : " IN (", start);
    }
    /* The second is for an index that leaves out the nulls. */
    sql_format(sql, ") AND t.%s IS NOT NULL AND %st.%s", name, SQL_UNINDEXED, name);
    where_add_list(sql, "", filter);
}

static void add_member_match(const struct where *where, const struct filter *filter)
{
    struct sql *sql = where->sql;
    const struct kind *kind = where->query->kind;
    sql_add(sql, "COALESCE(");
    if (field_has_members(kind, filter->field)) {
        where_add_member(sql, kind, filter->field, filter->member);
    } else {
        sql_format(sql, "(SELECT m.value FROM json_each(t.%s) m", kind->fields[filter->field].name);
        sql_bind(sql, " WHERE m.key = ", value_text(filter->member));
        sql_add(sql, ")");
    }
    for (size_t i = 0; i < filter->count; i++)
        sql_bind(sql, i ? ", " : ", '') IN (", value_or(filter->values[i], value_text("")));
    sql_add(sql, ")");
}

/* A number bounds only numbers, and text only the rest. */
static void add_member_range(const struct where *where, const struct filter *filter)
{
    const struct value bound = filter->values[0];
    const bool is_number = *bound.text == *KEYS_OF_NUMBERS,
               is_least = filter->comparison == IS_AT_LEAST;
    sql_add(where->sql, " AND ");
    where_add_member(where->sql, where->query->kind, filter->field, filter->member);
    sql_bind(where->sql, " BETWEEN ",
             is_least ? bound : value_text(is_number ? KEYS_OF_NUMBERS : KEYS_OF_OTHERS));
    sql_bind(where->sql, " AND ",
             is_least ? value_text(is_number ? KEYS_OF_OTHERS : KEYS_END) : bound);
}

/* Of ASCII letters only, as lower() is for our columns. */
static struct value in_lower_case(struct value value, struct arena *arena)
{
    if (value.type != VALUE_TEXT)
        return value;
    char *text = arena_copy(arena, value.text, value.size);
    for (char *c = text; *c; c++)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c | 0x20 : *c);
    return value_text(text);
}

static void add_loose_match(const struct where *where, const struct filter *filter)
{
    struct sql *sql = where->sql;
    sql_add(sql, filter->ignores_case ? "lower(COALESCE(" : "(COALESCE(");
    where_add_field(sql, where->query, filter->field, where->table);
    sql_add(sql, ", ");
    where_add_field(sql, where->query, filter->fallback ? filter->fallback : filter->field,
                    where->table);
    for (size_t i = 0; i < filter->count; i++)
        sql_bind(sql, i ? ", " : ")) IN (",
                 filter->ignores_case ? in_lower_case(filter->values[i], &sql->arena)
                                      : filter->values[i]);
    sql_add(sql, ")");
}

/* The counters know every spelling of a group, and the group's index can then find those. */
static void add_spellings_match(const struct where *where, const struct filter *filter)
{
    struct sql *sql = where->sql;
    add_field(where, filter);
    sql_bind(sql, " IN (SELECT t.grouped FROM counters t WHERE t.kind = ",
             value_text(where->query->kind->name));
    sql_format(sql, " AND t.level = %d AND ", COUNT_EVERYWHERE);
    add_loose_match(&(struct where){sql, where->query, FROM_COUNTERS}, filter);
    sql_add(sql, ")");
}

static void add_null_match(const struct where *where, const struct filter *filter)
{
    const enum field_type type = where->query->kind->fields[filter->field].type;
    const bool is_text = type == TYPE_TEXT || type == TYPE_HEX || type == TYPE_WORD;
    sql_add(where->sql, is_text ? " OR NULLIF(" : " OR (");
    where_add_field(where->sql, where->query, filter->field, where->table);
    sql_add(where->sql, is_text ? ", '') IS NULL" : ") IS NULL");
}

static void add_any_of(const struct where *where, const struct filter *filter)
{
    const struct kind *kind = where->query->kind;
    if (filter->relation) {
        relation_add_match(where->sql, filter);
        return;
    }
    if (filter->member) {
        add_member_match(where, filter);
        return;
    }
    if (where->table == FROM_RECORDS && names_groups_loosely(kind, filter)) {
        add_spellings_match(where, filter);
    } else if (filter->ignores_case || filter->fallback) {
        add_loose_match(where, filter);
    } else if (filter->field == FIELD_CLUSTER) {
        add_cluster_match(where, filter);
    } else if (finds_a_job_by_driver(kind, filter->field)) {
        add_driver_match(where, filter);
    } else if (filter->field && filter->field == kind->job_field) {
        add_job_match(where, filter);
    } else if (filter->field && filter->field == kind->stem_field) {
        add_stem_match(where, filter);
    } else if (kind->fields[filter->field].flags & IS_ABRIDGED) {
        add_abridged_match(where, filter);
    } else {
        add_field(where, filter);
        where_add_list(where->sql, "", filter);
    }
    if (filter_has_null(filter))
        add_null_match(where, filter);
}

static void add_filter(const struct where *where, const struct filter *filter);

static void add_exception(const struct where *where, const struct filter *filter)
{
    sql_add(where->sql, " AND (TRUE");
    for (size_t i = 0; i < filter->except_count; i++)
        add_filter(where, &filter->except[i]);
    sql_add(where->sql, ") IS NOT TRUE");
}

static void add_filter(const struct where *where, const struct filter *filter)
{
    struct sql *sql = where->sql;
    if (filter == where->query->one_index_range_of) {
        sql_format(sql, " AND t.%s = index_range.key",
                   where->query->kind->fields[filter->field].name);
    } else if (filter->comparison == IS_ANY_OF || filter->comparison == IS_NONE_OF) {
        sql_add(sql, " AND ((");
        add_any_of(where, filter);
        sql_add(sql, ")");
        if (filter->except)
            add_exception(where, filter);
        sql_add(sql, filter->comparison == IS_ANY_OF ? ")" : ") IS NOT TRUE");
    } else if (filter->member) {
        add_member_range(where, filter);
    } else {
        sql_add(sql, " AND ");
        where_add_field(sql, where->query, filter->field, where->table);
        sql_bind(sql, filter->comparison == IS_AT_LEAST ? " >= " : " <= ", filter->values[0]);
    }
}

static struct value containing(const char *text, struct arena *arena)
{
    SCOPED(buffer) pattern = {0};
    buffer_put(&pattern, '%');
    for (; *text; text++) {
        if (strchr("%_\\", *text))
            buffer_put(&pattern, '\\');
        buffer_put(&pattern, *text);
    }
    buffer_put(&pattern, '%');
    return in_lower_case(value_text(buffer_text(&pattern)), arena);
}

static void add_like(struct sql *sql, const char *before, const char *table,
                     const struct field *field, struct value pattern)
{
    sql_add(sql, before);
    sql_bind(sql, "like(", pattern);
    /* For a bare column, SQLite would plan again for each pattern. */
    sql_format(sql, ", " SQL_UNINDEXED "%s.%s, '\\')", table, field->name);
}

/* A run that went on after an error no longer tells of it, but its attempt does. */
static void add_search_of_owned(struct sql *sql, const struct kind *owned, struct value pattern)
{
    const struct field *detail = &owned->fields[owned->detail_field];
    sql_format(
        sql, " OR (SELECT TRUE FROM %s owned WHERE owned.%s = t.id AND %sowned.cluster = t.cluster",
        owned->name, owned->fields[owned->owner_field].name, SQL_UNINDEXED);
    sql_format(sql, " AND owned.%s IS NOT NULL", detail->name); /* for an index of those */
    add_like(sql, " AND ", "owned", detail, pattern);
    sql_add(sql, " LIMIT 1)");
}

static void add_search(struct sql *sql, const struct query *query)
{
    const struct kind *kind = query->kind;
    const struct value pattern = containing(query->search, &sql->arena);
    sql_add(sql, " AND (FALSE");
    for (field_id i = 0; i < kind->field_count; i++)
        if (kind->fields[i].flags & IS_SEARCHED)
            add_like(sql, " OR ", "t", &kind->fields[i], pattern);
    for (size_t k = 0; k < kind_count; k++)
        if (all_kinds[k]->owner == kind && all_kinds[k]->owner_field && all_kinds[k]->detail_field)
            add_search_of_owned(sql, all_kinds[k], pattern);
    sql_add(sql, ")");
}

void where_add(struct sql *sql, const struct query *query, enum source_table table)
{
    const struct where where = {sql, query, table, best_selectivity(query)};
    if (query->cluster) {
        sql_format(sql, " AND %st.cluster", index_hint(&where, BY_CLUSTER));
        sql_bind(sql, " = (SELECT key FROM cluster_keys WHERE id = ", value_text(query->cluster));
        sql_add(sql, ")");
    }
    for (size_t i = 0; i < query->filter_count; i++)
        add_filter(&where, &query->filters[i]);
    if (value_is_set(query->since)) {
        sql_bind(sql, " AND (t.phase = 0 OR COALESCE(t.end_time, t.sort_time) >= ", query->since);
        sql_add(sql, ")");
    }
    if (table == FROM_RECORDS && where.best_selectivity < BY_JOB)
        bounds_add(sql, query);
    if (value_is_set(query->until))
        sql_bind(sql, " AND t.sort_time <= ", query->until);
    if (query->past)
        past_add_condition(sql, query);
    if (query->search)
        add_search(sql, query);
}
