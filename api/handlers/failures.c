/* GET /api/v1/insights/failures */
#include <stdlib.h>

#include "api/handlers/handlers.h"
#include "api/query/parameters.h"
#include "api/render/word_counts.h"
#include "store/base/text.h"
#include "store/query/insights.h"

enum { MAX_RUNS_LISTED = 20 };

enum grouping { BY_CAUSE, BY_SIGNATURE, BY_NODE, BY_CATEGORY, BY_BLAME };

struct failure_group {
    struct value key;
    int64_t failures, attempts_hosted;
    double gpu_hours, lost_gpu_hours;
    struct failure_row latest;
    struct map by_cause, by_category, by_blame;
    struct map runs; /* to the newest failure of each */
};

struct failure_groups {
    enum grouping grouping;
    struct map by_key;
    struct arena *arena;
    int64_t failures;
    double gpu_hours, lost_gpu_hours;
};

static struct map_entry *entry_of(struct map *map, struct value key, struct value second,
                                  struct arena *arena)
{
    SCOPED(buffer) packed = {0};
    value_pack(&packed, key);
    value_pack(&packed, second);
    return map_entry(map, arena, packed.data, packed.size);
}

static struct failure_row *keep_run(const struct failure_row *row, struct arena *arena)
{
    struct failure_row *kept = ARENA_NEW(arena, struct failure_row, 1);
    *kept = (struct failure_row){value_copy(arena, row->run_id), value_copy(arena, row->cluster),
                                 value_copy(arena, row->run_name), .time = row->time};
    return kept;
}

static void add_failure(void *context, const struct failure_row *row)
{
    struct failure_groups *groups = context;
    struct arena *arena = groups->arena;
    const struct value keys[] = {[BY_CAUSE] = row->cause,
                                 [BY_SIGNATURE] = row->signature,
                                 [BY_NODE] = row->host,
                                 [BY_CATEGORY] = row->category,
                                 [BY_BLAME] = row->blame};
    struct map_entry *entry =
        entry_of(&groups->by_key, keys[groups->grouping], value_null(), arena);
    struct failure_group *group = entry->value;
    if (!group) {
        group = entry->value = ARENA_NEW(arena, struct failure_group, 1);
        group->key = value_copy(arena, keys[groups->grouping]);
        group->latest =
            (struct failure_row){.failure = value_copy(arena, row->failure), .time = row->time};
    }
    group->failures++;
    group->gpu_hours += row->gpu_hours;
    group->lost_gpu_hours += row->lost_gpu_hours;
    groups->failures++;
    groups->gpu_hours += row->gpu_hours;
    groups->lost_gpu_hours += row->lost_gpu_hours;

    word_counts_add(&group->by_cause, row->cause, arena);
    word_counts_add(&group->by_category, row->category, arena);
    word_counts_add(&group->by_blame, row->blame, arena);
    struct map_entry *run = entry_of(&group->runs, row->run_id, row->cluster, arena);
    if (!run->value && group->runs.count <= MAX_RUNS_LISTED)
        run->value = keep_run(row, arena);
}

static void add_hosted(void *context, struct value host, int64_t attempts)
{
    struct failure_groups *groups = context;
    struct failure_group *group =
        entry_of(&groups->by_key, host, value_null(), groups->arena)->value;
    if (group)
        group->attempts_hosted = attempts;
}

static int most_first(const void *left, const void *right)
{
    const struct failure_group *a = left, *b = right;
    if (a->failures != b->failures)
        return a->failures > b->failures ? -1 : 1;
    return strcmp(value_or(a->key, value_text("")).text, value_or(b->key, value_text("")).text);
}

static void write_text(struct jw *out, const char *key, struct value text)
{
    jw_string(jw_key(out, key), value_is_set(text) ? text.text : NULL);
}

static void write_group(struct jw *out, const struct failure_group *group, enum grouping grouping)
{
    jw_begin_object(out);
    write_text(out, "key", group->key);
    jw_int(jw_key(out, "failures"), group->failures);
    if (grouping == BY_NODE && value_is_set(group->key))
        jw_int(jw_key(out, "attempts_hosted"), group->attempts_hosted);
    else if (grouping == BY_NODE)
        jw_null(jw_key(out, "attempts_hosted"));
    jw_real(jw_key(out, "gpu_hours"), group->gpu_hours);
    jw_real(jw_key(out, "lost_gpu_hours"), group->lost_gpu_hours);
    word_counts_render(jw_key(out, "by_cause"), &group->by_cause);
    word_counts_render(jw_key(out, "by_category"), &group->by_category);
    word_counts_render(jw_key(out, "by_blame"), &group->by_blame);
    jw_time(jw_key(out, "latest_time"), group->latest.time);
    buffer_puts(jw_raw(jw_key(out, "latest")), group->latest.failure.text);
    jw_int(jw_key(out, "run_count"), (int64_t)group->runs.count);
    jw_begin_array(jw_key(out, "runs"));
    for (const struct map_entry *entry = group->runs.first; entry && entry->value;
         entry = entry->next) {
        const struct failure_row *run = entry->value;
        jw_begin_object(out);
        write_text(out, "id", run->run_id);
        write_text(out, "cluster", run->cluster);
        write_text(out, "name", run->run_name);
        jw_time(jw_key(out, "time"), run->time);
        jw_end_object(out);
    }
    jw_end_array(out);
    jw_end_object(out);
}

static void write_groups(struct jw *out, const struct failure_groups *groups, const char *group_by)
{
    struct failure_group *sorted =
        ARENA_NEW(groups->arena, struct failure_group, groups->by_key.count);
    size_t count = 0;
    for (const struct map_entry *entry = groups->by_key.first; entry; entry = entry->next)
        if (entry->value)
            sorted[count++] = *(struct failure_group *)entry->value;
    qsort(sorted, count, sizeof *sorted, most_first);

    jw_begin_object(out);
    jw_int(jw_key(out, "failures"), groups->failures);
    jw_real(jw_key(out, "gpu_hours"), groups->gpu_hours);
    jw_real(jw_key(out, "lost_gpu_hours"), groups->lost_gpu_hours);
    jw_string(jw_key(out, "group_by"), group_by);
    jw_begin_array(jw_key(out, "groups"));
    for (size_t i = 0; i < count; i++)
        write_group(out, &sorted[i], groups->grouping);
    jw_end_array(out);
    jw_end_object(out);
}

bool group_failures(struct call *call, struct error *err)
{
    static const char *const names[] = {[BY_CAUSE] = "cause",
                                        [BY_SIGNATURE] = "signature",
                                        [BY_NODE] = "node",
                                        [BY_CATEGORY] = "category",
                                        [BY_BLAME] = "blame"};
    const char *given = call_parameter(call, "group_by");
    struct failure_groups groups = {.arena = &call->arena};
    while (given && !text_equal(given, names[groups.grouping]))
        if (++groups.grouping == COUNT(names))
            return error_invalid(
                err, "group_by: expected cause, signature, node, category or blame, not '%.100s'",
                given);

    struct query runs;
    if (!parse_conditions(call, &runs, err) ||
        !select_failures(call->db, &runs, add_failure, &groups, err) ||
        (groups.grouping == BY_NODE &&
         !select_attempts_hosted(call->db, &runs, add_hosted, &groups, err)))
        return false;
    struct jw out = call_json(call);
    write_groups(&out, &groups, names[groups.grouping]);
    return true;
}
