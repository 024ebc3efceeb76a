#include "store/query/activity.h"

#include <stdlib.h>

#include "store/base/map.h"
#include "store/base/timestamp.h"
#include "store/query/where.h"

/* A task costs the same however many buckets it spans: only where it comes and goes is noted, and
 * a running sum does the rest. */
struct bucket_change {
    int64_t alive, running;
    int64_t failures;
    double run_time; /* in this bucket, beyond what `running` accounts for */
};

struct node_changes {
    struct node_activity node;
    struct bucket_change *changes; /* one more than there are buckets */
};

static bool find_edge(struct db *db, const struct query *tasks, const char *direction,
                      int64_t *time, struct error *err)
{
    SCOPED(sql) sql = {0};
    sql_add(&sql, "SELECT t.sort_time FROM tasks t WHERE TRUE");
    where_add(&sql, tasks, FROM_RECORDS);
    sql_format(&sql, " ORDER BY t.sort_time %s LIMIT 1", direction);
    return db_get_int(db, sql_text(&sql), sql_args(&sql), time, err);
}

static bool choose_buckets(struct db *db, const struct query *tasks, int64_t end,
                           struct activity *activity, struct error *err)
{
    int64_t first = value_or(tasks->until, value_int(end)).integer, last = end;
    if ((!value_is_set(tasks->since) && !find_edge(db, tasks, "ASC", &first, err)) ||
        (!value_is_set(tasks->until) && !find_edge(db, tasks, "DESC", &last, err)))
        return false;
    activity->since = value_or(tasks->since, value_int(first)).integer / MILLISECOND * MILLISECOND;
    const int64_t until = value_or(tasks->until, value_int(MAX(last, end) + 1)).integer;
    const int64_t step = (int64_t)activity->bucket_count * MILLISECOND;
    activity->width = MAX((until - activity->since + step - 1) / step, 1) * MILLISECOND;
    return true;
}

static struct node_changes *find_node(struct map *nodes, struct value id, size_t bucket_count,
                                      struct arena *arena)
{
    struct map_entry *entry = map_find(nodes, id.size ? id.text : "", id.size);
    if (entry)
        return entry->value;
    const bool is_rest = id.size && nodes->count >= MOST_ACTIVE_NODES;
    const struct value key = is_rest ? value_text("the rest") : value_or(id, value_text(""));
    entry = map_entry(nodes, arena, key.text, key.size);
    if (!entry->value) {
        struct node_changes *added = entry->value = ARENA_NEW(arena, struct node_changes, 1);
        added->node.node_id = is_rest || !id.size ? value_null() : value_text(entry->key);
        added->node.is_rest = is_rest;
        added->changes = ARENA_NEW(arena, struct bucket_change, bucket_count + 1);
    }
    return entry->value;
}

/* From `offset` after the first bucket's start, so many more tasks run. */
static void add_running(const struct activity *activity, struct bucket_change *changes,
                        int64_t offset, int64_t count)
{
    struct bucket_change *change = &changes[offset / activity->width];
    change->running += count;
    change->run_time -= (double)(count * (offset % activity->width));
}

enum { NODE_COLUMN, SORT_TIME_COLUMN, START_COLUMN, END_COLUMN, FAILED_COLUMN };

static void add_task(const struct activity *activity, struct node_changes *node, struct stmt *row,
                     int64_t now)
{
    const int64_t since = activity->since, width = activity->width;
    const int64_t span = (int64_t)activity->bucket_count * width;
    const struct value start = stmt_value(row, START_COLUMN);
    const int64_t first = stmt_value(row, SORT_TIME_COLUMN).integer - since;
    const int64_t last = stmt_value(row, END_COLUMN).integer - since;
    const bool has_failed = stmt_value(row, FAILED_COLUMN).integer;
    node->node.total++;
    node->node.failed += has_failed;
    /* Two machines' clocks can put an end before its start. */
    node->changes[MIN(MAX(MIN(first, last), 0), span - 1) / width].alive++;
    node->changes[MIN(MAX(last, 0), span - 1) / width + 1].alive--;
    if (has_failed && last >= 0 && last < span)
        node->changes[last / width].failures++;

    const int64_t from = MAX(start.integer - since, 0), to = MIN(MIN(last, now - since), span);
    if (value_is_set(start) && from < to) {
        add_running(activity, node->changes, from, 1);
        add_running(activity, node->changes, to, -1);
    }
}

static struct node_activity sum_up(const struct activity *activity, const struct node_changes *from,
                                   struct arena *arena)
{
    struct node_activity node = from->node;
    node.buckets = ARENA_NEW(arena, struct activity_bucket, activity->bucket_count);
    int64_t alive = 0, running = 0;
    for (size_t i = 0; i < activity->bucket_count; i++) {
        const struct bucket_change *change = &from->changes[i];
        alive += change->alive;
        running += change->running;
        node.buckets[i] = (struct activity_bucket){
            alive, change->failures,
            MAX((double)running + change->run_time / (double)activity->width, 0)};
    }
    return node;
}

static int by_node(const void *left, const void *right)
{
    const struct node_activity *a = left, *b = right;
    const int by_id = value_compare(a->node_id, b->node_id);
    return by_id ? by_id : b->is_rest - a->is_rest;
}

bool select_activity(struct db *db, struct query tasks, int64_t end, size_t bucket_count,
                     struct activity *activity, struct arena *arena, struct error *err)
{
    *activity = (struct activity){.bucket_count = bucket_count};
    if (!choose_buckets(db, &tasks, end, activity, err))
        return false;
    SCOPED(sql) sql = {0};
    sql_bind(&sql, "SELECT t.node_id, t.sort_time, t.start_time, CASE WHEN t.phase = 0 THEN ",
             value_int(TIME_MAX));
    sql_add(&sql, " ELSE COALESCE(t.end_time, t.sort_time) END,"
                  " CASE WHEN t.status = 'FAILED' THEN 1 ELSE 0 END FROM tasks t WHERE TRUE");
    where_add(&sql, &tasks, FROM_RECORDS);

    struct map nodes = {0};
    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row))
        add_task(activity, find_node(&nodes, stmt_value(&row, NODE_COLUMN), bucket_count, arena),
                 &row, tasks.now);
    for (const struct map_entry *node = nodes.first; node; node = node->next)
        ARENA_PUSH(arena, activity->nodes, activity->node_count) =
            sum_up(activity, node->value, arena);
    if (activity->nodes)
        qsort(activity->nodes, activity->node_count, sizeof *activity->nodes, by_node);
    return stmt_finish(&row, err);
}
