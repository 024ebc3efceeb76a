#include "store/admin/copy.h"

#include <inttypes.h>
#include <time.h>

#include "store/admin/older.h"
#include "store/base/hash.h"
#include "store/base/timestamp.h"
#include "store/db/sql.h"
#include "store/model/kinds.h"
#include "store/write/upgrade.h"

enum { ROWS_PER_PAGE = 500, PATIENCE = 15 };

size_t copy_tables(struct table **tables, struct arena *arena)
{
    static const struct table others[] = {
        {"cluster_keys", "key"},
        {"counters", "kind, level, job, cluster, grouped, status"},
        {"moves", "serial"},
        {"reviews", "kind, cluster, id"},
        {"changes", "serial"},
        {"earlier_reports", "serial"},
        {"chunks", "owner, cluster, position"},
        {"pairings", "owner, cluster, counterpart, line"},
        {"sweeps", "kind, cluster, link, evidence"},
        {"trimmed_changes", "kind, cluster"},
        {"pending_diagnoses", "kind, cluster, id"},
        {"spare_objects", "name"},
        {"tokens", "id"},
        {"webhooks", "id"},
        {"deliveries", "serial, webhook"},
    };
    size_t count = 0;
    *tables = NULL;
    for (size_t i = 0; i < COUNT(others); i++)
        ARENA_PUSH(arena, *tables, count) = others[i];
    for (size_t k = 0; k < kind_count; k++)
        ARENA_PUSH(arena, *tables, count) = (struct table){all_kinds[k]->name, "serial"};
    return count;
}

/* How many rows a table has, and a hash of all that is in them. */
struct table_digest {
    int64_t rows;
    uint64_t hash;
};

/* One pass over a table, a page at a time in the order of its key. */
struct pass {
    struct db *from, *to; /* without `to`, it only reads */
    const struct table *table;
    int key_count;
    struct value *last_key;
    struct table_digest digest;
    struct sql select, insert;
    struct buffer packed;
    struct arena arena;
};

static void pass_release(struct pass *pass)
{
    sql_release(&pass->select);
    sql_release(&pass->insert);
    buffer_release(&pass->packed);
    arena_release(&pass->arena);
}

static void build_select(struct pass *pass)
{
    struct sql *sql = &pass->select;
    const struct table *table = pass->table;
    sql_reset(sql);
    sql_format(sql, "SELECT %s, t.* FROM %s t", table->key, table->name);
    if (pass->last_key) {
        sql_format(sql, " WHERE (%s) > (", table->key);
        for (int i = 0; i < pass->key_count; i++)
            sql_bind(sql, i ? ", " : "", value_copy(&sql->arena, pass->last_key[i]));
        sql_add(sql, ")");
    }
    sql_add(sql, " ORDER BY ");
    for (int i = 0; i < pass->key_count; i++)
        sql_format(sql, "%s%d", i ? ", " : "", i + 1);
    sql_format(sql, " LIMIT %d", ROWS_PER_PAGE);
}

static bool take_row(struct pass *pass, struct stmt *row, struct error *err)
{
    struct sql *sql = &pass->insert;
    const int first = pass->key_count;
    int end = first;
    sql_reset(sql);
    sql_format(sql, "INSERT INTO %s (", pass->table->name);
    for (const char *name; (name = stmt_column_name(row, end)); end++) {
        sql_add(sql, end > first ? ", " : "");
        sql_add(sql, name);
    }
    pass->packed.size = 0;
    for (int i = first; i < end; i++) {
        const struct value cell = stmt_value(row, i);
        sql_bind(sql, i > first ? ", " : ") VALUES (", cell);
        value_pack(&pass->packed, cell);
    }
    sql_add(sql, ")");
    pass->digest.rows++;
    pass->digest.hash = hash_bytes(pass->digest.hash, pass->packed.data, pass->packed.size);
    return !pass->to || db_run(pass->to, sql_text(sql), sql_args(sql), err);
}

static bool take_page(struct pass *pass, int64_t *rows, struct error *err)
{
    build_select(pass);
    arena_reset(&pass->arena);
    pass->last_key = ARENA_NEW(&pass->arena, struct value, (size_t)pass->key_count);
    SCOPED(stmt) row = stmt_start(pass->from, sql_text(&pass->select), sql_args(&pass->select));
    for (*rows = 0; stmt_next(&row); ++*rows) {
        for (int i = 0; i < pass->key_count; i++)
            pass->last_key[i] = value_copy(&pass->arena, stmt_value(&row, i));
        if (!take_row(pass, &row, err))
            return false;
    }
    return stmt_finish(&row, err);
}

static struct pass pass_start(const struct table *table, struct db *from, struct db *to)
{
    struct pass pass = {from, to, table, 1};
    for (const char *c = table->key; *c; c++)
        pass.key_count += *c == ',';
    return pass;
}

bool copy_table(const struct table *table, struct db *from, struct db *to, struct error *err)
{
    SCOPED(pass) pass = pass_start(table, from, to);
    for (int64_t rows = ROWS_PER_PAGE; rows == ROWS_PER_PAGE;)
        if (!take_page(&pass, &rows, err))
            return error_wrap(err, "%s: ", table->name);
    return true;
}

struct move {
    struct copy *copy;
    struct db *source, *target;
    struct db *older; /* the database held, if the source is an upgraded copy of it */
    struct table *tables;
    size_t table_count;
    int64_t done, total;
    struct arena arena;
};

static void move_release(struct move *move)
{
    db_close(move->target);
    db_close(move->source);
    db_close(move->older);
    arena_release(&move->arena);
}

static bool read_table(struct move *move, const struct table *table, struct db *from, struct db *to,
                       struct table_digest *digest, struct error *err)
{
    SCOPED(pass) pass = pass_start(table, from, to);
    for (int64_t rows = ROWS_PER_PAGE; rows == ROWS_PER_PAGE;) {
        if (!take_page(&pass, &rows, err))
            return error_wrap(err, "%s: ", table->name);
        move->done += rows;
        move->copy->progress(move->copy->context, move->done / 2, move->total);
    }
    *digest = pass.digest;
    return true;
}

static bool count_rows(const struct move *move, struct db *db, int64_t *total, struct error *err)
{
    *total = 0;
    for (size_t i = 0; i < move->table_count; i++) {
        SCOPED(sql) sql = {0};
        int64_t rows = 0;
        sql_format(&sql, "SELECT count(*) FROM %s", move->tables[i].name);
        if (!db_get_int(db, sql_text(&sql), NO_ARGS, &rows, err))
            return false;
        *total += rows;
    }
    return true;
}

/* PostgreSQL takes a moment to notice that a server, or an earlier copy, has gone. */
static bool open_alone(struct db **db, const char *location, struct error *err)
{
    for (int tries = 0; tries < PATIENCE; tries++) {
        if (!db_open_writer(db, location, err)) {
            if (err->kind != ERROR_BUSY || db_is_shared(location))
                return false;
            break;
        }
        if (db_take_arrival(*db) == ARRIVED_ALONE)
            return true;
        db_close(*db);
        *db = NULL;
        nanosleep(&(struct timespec){.tv_nsec = 200 * MILLISECOND}, NULL);
    }
    SCOPED(arena) arena = {0};
    return error_set(err, ERROR_BUSY, "database %s: a server is using it; stop that first",
                     db_name(location, &arena));
}

/* The transaction keeps out any server that starts meanwhile. */
static bool hold(struct db *db, struct error *err)
{
    return db_begin(db, err) && db_expect_bulk(db, err);
}

static bool take_source(struct move *move, struct error *err)
{
    struct db *upgraded;
    if (!open_alone(&move->source, move->copy->from, err) || !hold(move->source, err) ||
        !older_copy(&upgraded, move->source, &move->copy->scrubber, err))
        return false;
    if (upgraded) {
        move->older = move->source;
        move->source = upgraded;
    }
    return true;
}

static bool take_target(struct move *move, struct error *err)
{
    return open_alone(&move->target, move->copy->to, err) &&
           upgrade_database(move->target, &move->copy->scrubber, err) && hold(move->target, err);
}

static bool move_table(struct move *move, const struct table *table, struct error *err)
{
    const bool was_there = move->copy->was_there;
    struct table_digest original, copied;
    if (!read_table(move, table, move->source, was_there ? NULL : move->target, &original, err) ||
        !read_table(move, table, move->target, NULL, &copied, err))
        return false;
    if (copied.rows == original.rows && copied.hash == original.hash)
        return true;
    if (was_there)
        return error_set(
            err, ERROR_CONFLICT,
            "database %s: it holds other data, so nothing was changed; give an empty one",
            db_name(move->copy->to, &move->arena));
    return error_set(err, ERROR_SYSTEM,
                     "%s: the copy (%" PRId64 " rows) differs from the original (%" PRId64
                     "), so nothing was kept",
                     table->name, copied.rows, original.rows);
}

bool copy_run(struct copy *copy, struct error *err)
{
    SCOPED(move) move = {copy};
    int64_t present;
    move.table_count = copy_tables(&move.tables, &move.arena);
    if (!db_check_exists(copy->from, err) || !take_source(&move, err) || !take_target(&move, err) ||
        !count_rows(&move, move.source, &move.total, err) ||
        !count_rows(&move, move.target, &present, err))
        return false;
    copy->rows = move.total;
    copy->was_there = present > 0;
    for (size_t i = 0; i < move.table_count; i++)
        if (!move_table(&move, &move.tables[i], err))
            return false;
    return db_commit(move.target, err);
}
