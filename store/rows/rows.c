#include "store/rows/rows.h"

#include <pthread.h>

#include "store/model/kinds.h"
#include "store/rows/columns.h"

enum { MAX_MOVES = 250000, MAX_UNPARSED_EVENTS = 10000, MAX_UNPARSED_BYTES = 64 << 20 };

static bool is_column(field_id field)
{
    return field != FIELD_DURATION;
}

static bool is_read(struct row_part part, field_id field)
{
    return is_column(field) &&
           (!part.only || field <= FIELD_CLUSTER || field_set_has(part.only, field));
}

static void add_name(struct sql *sql, const char *before, const struct kind *kind, field_id field)
{
    sql_add(sql, before);
    sql_add(sql, kind->fields[field].name);
}

void row_add_columns(struct sql *sql, const struct kind *kind, bool with_cluster,
                     struct row_part part)
{
    sql_add(sql, "t.phase, t.sort_time, t.id");
    sql_add(sql, with_cluster ? ", " SQL_CLUSTER_ID : "");
    for (field_id i = FIELD_STATUS; i < kind->field_count; i++)
        if (is_read(part, i))
            add_name(sql, ", t.", kind, i);
    if (part.with_history)
        sql_add(sql, ", t.history");
}

void row_read(struct stmt *row, int column, struct value cluster, struct row_part part,
              struct record *record, struct arena *arena)
{
    const struct kind *kind = record->kind;
    record->phase = (enum phase)stmt_value(row, column++).integer;
    record->sort_time = stmt_value(row, column++).integer;
    record->values = ARENA_NEW(arena, struct value, kind->field_count);
    record->values[FIELD_CLUSTER] = cluster;
    for (field_id i = 0; i < kind->field_count; i++) {
        if (!is_read(part, i) || (i == FIELD_CLUSTER && value_is_set(cluster)))
            continue;
        if (!column_read(record, i, stmt_value(row, column++), arena))
            record->damaged_part = kind->fields[i].name;
    }
    if (!part.with_history || record->damaged_part)
        return;
    if (history_unpack(&record->history, stmt_value(row, column), kind, record->values, arena) &&
        !history_is_empty(&record->history)) {
        record_trace(record, arena);
    } else {
        record->history = (struct history){0};
        record->damaged_part = "history";
    }
}

bool row_check_whole(const struct record *record, struct error *err)
{
    return !record->damaged_part ||
           error_set(err, ERROR_DAMAGED, "the stored %s of %s '%s' is damaged, in cluster '%s'",
                     record->damaged_part, record->kind->singular, record_id(record),
                     value_or(record->values[FIELD_CLUSTER], value_text("")).text);
}

static void start(struct sql *sql, const char *verb, const struct kind *kind)
{
    sql_reset(sql);
    sql_add(sql, verb);
    sql_add(sql, kind->name);
}

/* These are run for most events, and would take as long to spell as to run. */
static struct common_statements {
    const char *load, *insert;
} common[MAX_KINDS];

static const char *spell_load(const struct kind *kind, struct arena *arena)
{
    SCOPED(sql) sql = {0};
    sql_add(&sql, "SELECT t.serial, ");
    row_add_columns(&sql, kind, false, WHOLE_ROW);
    sql_format(&sql, " FROM %s t WHERE t.id = ?1 AND t.cluster = ?2", kind->name);
    return arena_string(arena, sql_text(&sql));
}

static const char *spell_insert(const struct kind *kind, struct arena *arena)
{
    SCOPED(sql) sql = {0};
    sql_format(&sql, "INSERT INTO %s (serial, phase, sort_time, history", kind->name);
    size_t count = 4;
    for (field_id i = 0; i < kind->field_count; i++) {
        if (is_column(i))
            add_name(&sql, ", ", kind, i);
        count += is_column(i);
    }
    for (size_t i = 0; i < count; i++)
        sql_bind(&sql, i ? ", " : ") VALUES (", value_null());
    return arena_printf(arena, "%s)", sql_text(&sql));
}

static void spell_common(void)
{
    static struct arena kept;
    for (size_t k = 0; k < kind_count; k++)
        common[k] = (struct common_statements){spell_load(all_kinds[k], &kept),
                                               spell_insert(all_kinds[k], &kept)};
}

static struct common_statements common_of(const struct kind *kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, spell_common);
    return common[kind_index(kind)];
}

bool row_load(struct db *db, struct row_key *key, struct record *record, struct arena *arena,
              struct error *err)
{
    const struct value names[] = {record->values[FIELD_ID], value_int(key->cluster)};
    SCOPED(stmt) row = stmt_start(db, common_of(record->kind).load, (struct args){SLICE(names)});
    if (stmt_next(&row)) {
        key->serial = stmt_value(&row, 0).integer;
        row_read(&row, 1, record->values[FIELD_CLUSTER], WHOLE_ROW, record, arena);
    }
    return stmt_finish(&row, err);
}

bool rows_load(struct db *db, struct sql *sql, const struct wanted_row *wanted, size_t count,
               struct arena *arena, struct error *err)
{
    /* Nulls, which match nothing, fill the list up to one of a few sizes that stay prepared. */
    size_t size = ROWS_PER_FETCH;
    while (size / 4 >= count && size > 2)
        size /= 4;
    sql_reset(sql);
    sql_add(sql, "WITH wanted (place, id, cluster) AS (VALUES ");
    for (size_t i = 0; i < size; i++) {
        sql_add(sql, i ? ", (" : "(");
        buffer_put_int(&sql->text, (int64_t)i);
        sql_bind(sql, ", ", i < count ? wanted[i].record->values[FIELD_ID] : value_null());
        sql_bind(sql, ", ", value_int(i < count ? wanted[i].key->cluster : 0));
        sql_add(sql, ")");
    }
    sql_add(sql, ") SELECT w.place, t.serial, ");
    row_add_columns(sql, wanted->record->kind, true, WHOLE_ROW);
    /* Given `cluster =`, a planner with stale statistics would search the cluster's every row. */
    sql_format(sql,
               " FROM wanted w JOIN %s t ON t.id = w.id"
               " AND (t.id, t.cluster) BETWEEN (w.id, w.cluster) AND (w.id, w.cluster)",
               wanted->record->kind->name);

    SCOPED(stmt) row = stmt_start(db, sql_text(sql), sql_args(sql));
    while (stmt_next(&row)) {
        const struct wanted_row *found = &wanted[stmt_value(&row, 0).integer];
        found->key->serial = stmt_value(&row, 1).integer;
        row_read(&row, 2, value_null(), WHOLE_ROW, found->record, arena);
    }
    return stmt_finish(&row, err);
}

/* What one call of row_save() works with. */
struct saving {
    struct db *db;
    struct sql *sql;
    struct row_key *key;
    const struct record *record;
    const struct map *compressed;
    struct value history;
};

static struct value column_value(const struct saving *saving, field_id field)
{
    return field == FIELD_CLUSTER
               ? value_int(saving->key->cluster)
               : column_of(saving->record, field, saving->compressed, &saving->sql->arena);
}

static bool insert(const struct saving *saving, struct error *err)
{
    const struct record *record = saving->record;
    const struct kind *kind = record->kind;
    if (!db_next_serial(saving->db, kind->name, &saving->key->serial, err))
        return false;
    sql_reset(saving->sql);
    struct value *values = ARENA_NEW(&saving->sql->arena, struct value, kind->field_count + 4);
    size_t count = 0;
    values[count++] = value_int(saving->key->serial);
    values[count++] = value_int(record->phase);
    values[count++] = value_int(record->sort_time);
    values[count++] = saving->history;
    for (field_id i = 0; i < kind->field_count; i++)
        if (is_column(i))
            values[count++] = column_value(saving, i);
    return db_run(saving->db, common_of(kind).insert, (struct args){values, count}, err);
}

static bool note_move(struct db *db, const struct row_key *key, const struct record *stored,
                      struct error *err)
{
    int64_t serial;
    return db_next_serial(db, "moves", &serial, err) &&
           db_run(db, "INSERT INTO moves (serial, kind, record, sort_time) VALUES (?1, ?2, ?3, ?4)",
                  ARGS(value_int(serial), value_text(stored->kind->name), value_int(key->serial),
                       value_int(stored->sort_time)),
                  err);
}

/* A column that is set has its indexes rewritten, even if it gets the value it had. */
static bool update(const struct saving *saving, const struct record *stored, struct error *err)
{
    struct sql *sql = saving->sql;
    const struct record *record = saving->record;
    const struct kind *kind = record->kind;
    const bool moved = record->sort_time != stored->sort_time;
    start(sql, "UPDATE ", kind);
    sql_bind(sql, " SET history = ", saving->history);
    if (record->phase != stored->phase)
        sql_bind(sql, ", phase = ", value_int(record->phase));
    if (moved)
        sql_bind(sql, ", sort_time = ", value_int(record->sort_time));
    for (field_id i = FIELD_STATUS; i < kind->field_count; i++) {
        if (!value_equal(stored->values[i], record->values[i])) {
            add_name(sql, ", ", kind, i);
            sql_bind(sql, " = ", column_value(saving, i));
        }
    }
    sql_bind(sql, " WHERE serial = ", value_int(saving->key->serial));
    return db_run(saving->db, sql_text(sql), sql_args(sql), err) &&
           (!moved || note_move(saving->db, saving->key, stored, err));
}

static bool delete_row(struct db *db, struct sql *sql, struct row_key *key, const struct kind *kind,
                       struct error *err)
{
    start(sql, "DELETE FROM ", kind);
    sql_bind(sql, " WHERE serial = ", value_int(key->serial));
    key->serial = 0;
    return db_run(db, sql_text(sql), sql_args(sql), err);
}

bool row_save(struct db *db, struct sql *sql, struct row_key *key, const struct record *stored,
              const struct record *record, const struct map *compressed, struct error *err)
{
    if (history_is_empty(&record->history))
        return !key->serial || delete_row(db, sql, key, record->kind, err);

    SCOPED(buffer) packed = {0};
    history_pack(&packed, &record->history, record->values);
    const struct saving saving = {db,     sql,        key,
                                  record, compressed, value_bytes(packed.data, packed.size)};
    return key->serial ? update(&saving, stored, err) : insert(&saving, err);
}

bool rows_trim_moves(struct db *db, struct error *err)
{
    return db_run(db, "DELETE FROM moves WHERE serial <= (SELECT max(serial) FROM moves) - ?1",
                  ARGS(value_int(MAX_MOVES)), err);
}

bool rows_trim_unparsed(struct db *db, struct error *err)
{
    static const char sql[] =
        "DELETE FROM unparsed WHERE serial <= (SELECT max(serial) FROM ("
        "  SELECT serial, count(*) OVER newer AS events, sum(size) OVER newer AS bytes"
        "  FROM unparsed WINDOW newer AS (ORDER BY serial DESC)"
        ") AS kept WHERE events > ?1 OR bytes > ?2)";
    return db_run(db, sql, ARGS(value_int(MAX_UNPARSED_EVENTS), value_int(MAX_UNPARSED_BYTES)),
                  err);
}
