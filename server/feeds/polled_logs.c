#include "server/feeds/polled_logs.h"

#include <stdlib.h>

#include "server/feeds/log_fetch.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

/* Of one turn. Each of the three gets to at least one node or log, so none is starved. */
#define TIME_FOR_LISTING (300 * MILLISECOND)
#define TIME_FOR_URGENT SECOND
#define TIME_FOR_OTHERS (300 * MILLISECOND)

/* A log's pause doubles each time that it has nothing new or fails, up to 2^MAX_DOUBLINGS polls. */
enum { MAX_DOUBLINGS = 3, MAX_TRIES = 5, MAX_ROTATIONS = 100 };

struct polled_node {
    struct log_origin origin;
    int64_t listed;
    bool is_followed;    /* so its logs arrive without us */
    const char *problem; /* NULL if its last listing worked */
};

struct polled_log {
    struct report report;
    struct polled_node *node;
    int rotations;
    int64_t listed;     /* when its node last listed it */
    int64_t fetched;    /* when the last fetch that worked began */
    int64_t read_until; /* when the turn of that fetch began, by Ray's clock */
    int64_t tried;
    int quiet_count, failures; /* in a row */
    const char *problem;       /* the first, while it lasts; a gap lasts for ever */
    bool has_gap;
    struct log_verdict verdict;
};

static bool is_alive(const struct polled_node *node, const struct log_turn *turn)
{
    return json_object_get(turn->ray->ids->live_nodes, node->origin.node_id);
}

static bool must_give_up(const struct log_turn *turn)
{
    return *turn->ray->client->give_up;
}

static void note_file(struct polled_logs *logs, struct polled_node *node, const char *path,
                      const struct log_turn *turn)
{
    SCOPED(arena) scratch = {0};
    struct log_name name;
    if (!log_name_parse(path, turn->scope, &name, &scratch) || name.is_gzipped ||
        name.age > MAX_ROTATIONS || text_starts_with(path, "old/"))
        return;
    const char *id = log_name_id(&name, &node->origin, &scratch);
    struct map_entry *entry = map_entry(&logs->logs, &logs->arena, id, strlen(id));
    if (!entry->value) {
        struct polled_log *log = entry->value = ARENA_NEW(&logs->arena, struct polled_log, 1);
        name.file = arena_string(&logs->arena, name.file);
        log->report = log_name_report(&name, &node->origin, &logs->arena);
        log_watch_note_log(&logs->watch, &log->report);
    }
    struct polled_log *log = entry->value;
    log->rotations = MAX(log->listed == node->listed ? log->rotations : 0, (int)name.age);
    log->listed = node->listed;
    log->node = node;
    node->is_followed |= turn->follower_count && log_bookmark_of(&logs->bookmarks, id)->inode;
}

static void note_listing(struct polled_logs *logs, struct polled_node *node, json_t *groups,
                         const struct log_turn *turn)
{
    const char *group;
    json_t *paths;
    json_object_foreach (groups, group, paths)
        for (size_t i = 0; i < json_array_size(paths); i++) {
            const char *path = json_string_value(json_array_get(paths, i));
            node->origin.has_more_nodes |= path && text_equal(path, "raylet.1.out");
        }
    json_object_foreach (groups, group, paths)
        for (size_t i = 0; i < json_array_size(paths); i++)
            if (json_is_string(json_array_get(paths, i)))
                note_file(logs, node, json_string_value(json_array_get(paths, i)), turn);
}

static void list_node(struct polled_logs *logs, struct polled_node *node,
                      const struct log_turn *turn)
{
    const struct pair parameters[] = {
        {"node_id", node->origin.node_id},
        {"glob", turn->scope == LOGS_NONE ? "train/ray-train-app-worker-*" : "**/*"}};
    SCOPED(client_reply) reply = {0};
    json_auto_t *json = NULL;
    struct error err;
    node->listed = time_monotonic();
    if (ray_get(turn->ray, "/api/v0/logs", SLICE(parameters), &reply, &json, &err)) {
        node->problem = NULL;
        note_listing(logs, node, json_member(json_member(json, "data"), "result"), turn);
    } else if (!node->problem) {
        node->problem = arena_printf(&logs->arena, "%.180s", err.message);
    }
}

static int least_lately_listed(const void *left, const void *right)
{
    const struct polled_node *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->listed > b->listed) - (a->listed < b->listed);
}

static size_t find_nodes(struct polled_logs *logs, const struct log_turn *turn, void ***nodes,
                         struct arena *arena)
{
    const char *id;
    json_t *unused;
    size_t count = 0;
    json_object_foreach (turn->ray->ids->live_nodes, id, unused) {
        struct map_entry *entry = map_entry(&logs->nodes, &logs->arena, id, strlen(id));
        if (!entry->value) {
            struct polled_node *node = entry->value =
                ARENA_NEW(&logs->arena, struct polled_node, 1);
            node->origin = (struct log_origin){turn->cluster, entry->key};
        }
        struct polled_node *node = entry->value;
        node->is_followed &= turn->follower_count >= logs->follower_count;
        if (!node->is_followed)
            ARENA_PUSH(arena, *nodes, count) = node;
    }
    if (count)
        qsort(*nodes, count, sizeof **nodes, least_lately_listed);
    return count;
}

static bool list_nodes(struct polled_logs *logs, const struct log_turn *turn, struct error *err)
{
    SCOPED(arena) arena = {0};
    void **nodes = NULL;
    const size_t count = find_nodes(logs, turn, &nodes, &arena);
    /* A follower moves bookmarks too. */
    logs->has_bookmarks &= !turn->follower_count && !logs->follower_count;
    logs->follower_count = turn->follower_count;
    if (count && !logs->has_bookmarks) {
        log_bookmarks_release(&logs->bookmarks);
        if (!log_bookmarks_load(&logs->bookmarks, turn->sink, turn->cluster, err))
            return false;
        logs->has_bookmarks = true;
    }
    const int64_t deadline = time_monotonic() + TIME_FOR_LISTING;
    for (size_t i = 0; i < count && (!i || time_monotonic() < deadline) && !must_give_up(turn); i++)
        list_node(logs, nodes[i], turn);
    return true;
}

static bool is_due(const struct polled_log *log, const struct log_turn *turn, int64_t now)
{
    const enum log_need need = log->verdict.need;
    const int doublings = log->failures || need == NEED_IDLE ? MAX_DOUBLINGS
                          : need == NEED_OPEN                ? log->quiet_count
                                                             : 0;
    return need != NEED_NONE && !log->node->is_followed && is_alive(log->node, turn) &&
           !(log->verdict.is_closed && log->failures >= MAX_TRIES) &&
           (!doublings || !log->tried || now - log->tried >= MIN(turn->interval, DAY) << doublings);
}

static int most_urgent_first(const void *left, const void *right)
{
    const struct polled_log *a = *(void *const *)left, *b = *(void *const *)right;
    const struct log_verdict *x = &a->verdict, *y = &b->verdict;
    if (x->need != y->need)
        return x->need < y->need ? -1 : 1;
    if (x->need == NEED_FAILED && x->failed_at != y->failed_at)
        return x->failed_at > y->failed_at ? -1 : 1;
    if (a->tried != b->tried)
        return a->tried < b->tried ? -1 : 1;
    return (x->end_time < y->end_time) - (x->end_time > y->end_time);
}

static bool fetch_log(struct polled_logs *logs, struct polled_log *log, const struct log_turn *turn,
                      struct error *err)
{
    SCOPED(arena) arena = {0};
    struct log_fetch fetch = {turn->ray,
                              log->node->origin.node_id,
                              log->rotations,
                              log->verdict.is_closed,
                              turn->sink,
                              report_like(&log->report, &arena),
                              log_bookmark_of(&logs->bookmarks, log->report.values[FIELD_ID].text),
                              &logs->bookmarks.checkpoints,
                              &arena};
    memcpy(fetch.log.values, log->report.values, log_kind.field_count * sizeof *fetch.log.values);
    const int64_t end_time = log->verdict.end_time;
    fetch.log.time = end_time ? MIN(end_time, turn->rays_time) : turn->rays_time;
    log->tried = time_monotonic();

    struct error failure;
    const bool ok = log_fetch_run(&fetch, &failure);
    if (fetch.sink_failed)
        *err = failure;
    if (fetch.sink_failed || (fetch.sent && !sink_flush(turn->sink, err))) {
        logs->has_bookmarks = false;
        return false;
    }
    log->has_gap |= fetch.has_left_gap;
    log->failures = ok ? 0 : log->failures + 1;
    log->quiet_count = fetch.sent ? 0 : MIN(log->quiet_count + 1, MAX_DOUBLINGS);
    if (ok) {
        log->fetched = log->tried;
        log->read_until = turn->rays_time;
        log->problem = NULL;
    } else if (!log->problem) {
        log->problem = arena_printf(&logs->arena, "%.100s", failure.message);
    }
    return true;
}

static bool fetch_logs(struct polled_logs *logs, const struct log_turn *turn, struct error *err)
{
    SCOPED(arena) arena = {0};
    void **due = NULL;
    size_t count = 0, urgent_count = 0;
    const int64_t now = time_monotonic();
    for (const struct map_entry *entry = logs->logs.first; entry; entry = entry->next) {
        struct polled_log *log = entry->value;
        log->verdict = log_watch_judge(&logs->watch, &log->report, log->fetched);
        if (!is_due(log, turn, now))
            continue;
        ARENA_PUSH(&arena, due, count) = log;
        urgent_count += log->verdict.need <= NEED_OPEN;
    }
    if (count)
        qsort(due, count, sizeof *due, most_urgent_first);

    const struct {
        size_t from, to;
        int64_t time;
    } shares[] = {{0, urgent_count, TIME_FOR_URGENT}, {urgent_count, count, TIME_FOR_OTHERS}};
    for (size_t k = 0; k < COUNT(shares); k++) {
        const int64_t deadline = time_monotonic() + shares[k].time;
        for (size_t i = shares[k].from;
             i < shares[k].to && time_monotonic() < deadline && !must_give_up(turn); i++)
            if (!fetch_log(logs, due[i], turn, err))
                return false;
    }
    return true;
}

static const char *problem_of(const struct polled_log *log, const struct log_turn *turn)
{
    if (log->node->is_followed)
        return NULL;
    if (log->verdict.need != NEED_NONE && !is_alive(log->node, turn))
        return "its node is gone";
    return log->problem ? log->problem : log->has_gap ? "Ray no longer gave a part of it" : NULL;
}

static void describe_missing(const struct polled_logs *logs, const struct log_turn *turn)
{
    char *missing = turn->ray->missing;
    const size_t room = sizeof turn->ray->missing;
    const struct polled_log *first = NULL;
    size_t count = 0;
    for (const struct map_entry *entry = logs->logs.first; entry; entry = entry->next)
        if (problem_of(entry->value, turn) && !count++)
            first = entry->value;
    if (first)
        snprintf(missing, room, "logs: %zu may lack text, such as %.130s: %.100s", count,
                 first->report.values[LOG_FILE].text, problem_of(first, turn));
    for (const struct map_entry *entry = logs->nodes.first; entry; entry = entry->next) {
        const struct polled_node *node = entry->value;
        if (node->problem && is_alive(node, turn))
            snprintf(missing, room, "logs of node %.56s: %.200s", entry->key, node->problem);
    }
}

static int64_t progress_read_time(const struct polled_logs *logs, const struct log_turn *turn)
{
    int64_t time = turn->rays_time;
    for (const struct map_entry *entry = logs->logs.first; entry; entry = entry->next) {
        const struct polled_log *log = entry->value;
        if (log->verdict.has_progress && !log->node->is_followed && is_alive(log->node, turn))
            time = MIN(time, log->read_until);
    }
    return time;
}

bool polled_logs_take_turn(struct polled_logs *logs, const struct log_turn *turn, struct error *err)
{
    if (!list_nodes(logs, turn, err) || !fetch_logs(logs, turn, err))
        return false;
    describe_missing(logs, turn);
    logs->progress_read = progress_read_time(logs, turn);
    return true;
}

void polled_logs_release(struct polled_logs *logs)
{
    log_watch_release(&logs->watch);
    log_bookmarks_release(&logs->bookmarks);
    arena_release(&logs->arena);
}
