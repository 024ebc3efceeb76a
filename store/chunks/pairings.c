#include "store/chunks/pairings.h"

#include "store/base/encoding.h"

#define CLUSTER_KEY "(SELECT key FROM cluster_keys WHERE id = ?2)"
#define OF_PAIR " FROM pairings WHERE owner = ?1 AND cluster = " CLUSTER_KEY " AND counterpart = ?3"
#define PAIR(pair) \
    value_text((pair).bare.id), value_text((pair).bare.cluster), value_text((pair).counterpart_id)

bool pairings_find_place(struct db *db, struct log_pair pair, int64_t line,
                         struct pair_place *place, struct error *err)
{
    static const char sql[] = "SELECT line, counterpart_line, counterpart_part, time" OF_PAIR
                              " AND line <= ?4 ORDER BY line DESC LIMIT 1";
    SCOPED(stmt) row = stmt_start(db, sql, ARGS(PAIR(pair), value_int(line)));
    *place = (struct pair_place){0};
    if (stmt_next(&row))
        *place = (struct pair_place){stmt_value(&row, 0).integer, stmt_value(&row, 1).integer,
                                     stmt_value(&row, 2).integer, stmt_value(&row, 3).integer};
    return stmt_finish(&row, err);
}

/* Each number of a run is stored as its difference from the same of the run before. */
static void pack_runs(struct buffer *out, struct own_runs runs)
{
    struct own_run before = {0};
    for (size_t i = 0; i < runs.count; before = runs.items[i++]) {
        zigzag_put(out, runs.items[i].from - before.from);
        zigzag_put(out, runs.items[i].to - before.to);
        zigzag_put(out, runs.items[i].floor - before.floor);
        zigzag_put(out, runs.items[i].ceiling - before.ceiling);
    }
}

static bool unpack_runs(struct value packed, struct own_runs *runs, struct arena *arena)
{
    struct scanner in = {packed.text, packed.text + packed.size};
    struct own_run run = {0};
    int64_t *const numbers[] = {&run.from, &run.to, &run.floor, &run.ceiling};
    while (in.next < in.end && !in.failed) {
        for (size_t i = 0; i < COUNT(numbers); i++)
            in.failed |= __builtin_add_overflow(*numbers[i], zigzag_scan(&in), numbers[i]);
        ARENA_PUSH(arena, runs->items, runs->count) = run;
    }
    return !in.failed;
}

bool pairings_select(struct db *db, struct log_pair pair, int64_t from, int64_t to,
                     struct own_runs *runs, struct arena *arena, struct error *err)
{
    static const char sql[] =
        "SELECT runs" OF_PAIR " AND line > ?4 AND line <= COALESCE((SELECT line" OF_PAIR
        " AND line >= ?5 ORDER BY line LIMIT 1), ?5) ORDER BY line";
    SCOPED(stmt) row = stmt_start(db, sql, ARGS(PAIR(pair), value_int(from), value_int(to)));
    *runs = (struct own_runs){0};
    while (stmt_next(&row))
        if (!unpack_runs(stmt_value(&row, 0), runs, arena))
            return error_set(err, ERROR_DAMAGED,
                             "the stored pairing of log '%s' is damaged, in cluster '%s'",
                             pair.bare.id, pair.bare.cluster);
    return stmt_finish(&row, err);
}

bool pairings_insert(struct db *db, struct log_pair pair, struct own_runs runs,
                     struct pair_place end, struct error *err)
{
    static const char sql[] = "INSERT INTO pairings (owner, cluster, counterpart, line, "
                              "counterpart_line, counterpart_part, time, runs)"
                              " VALUES (?1, " CLUSTER_KEY ", ?3, ?4, ?5, ?6, ?7, ?8)";
    SCOPED(buffer) packed = {0};
    pack_runs(&packed, runs);
    return db_run(db, sql,
                  ARGS(PAIR(pair), value_int(end.line), value_int(end.counterpart_line),
                       value_int(end.counterpart_part), value_int(end.time),
                       value_bytes(buffer_text(&packed), packed.size)),
                  err);
}

bool pairings_delete(struct db *db, struct chunk_owner log, struct error *err)
{
    return db_run(
        db,
        "DELETE FROM pairings WHERE (owner = ?1 OR counterpart = ?1) AND cluster = " CLUSTER_KEY,
        ARGS(value_text(log.id), value_text(log.cluster)), err);
}
