/* GET /api/v1/insights/failures */
#include <stdlib.h>

#include "api/handlers/handlers.h"
#include "api/query/failure_conditions.h"
#include "api/render/failure.h"
#include "api/render/word_counts.h"
#include "store/base/text.h"

enum { MAX_RUNS_LISTED = 20 };

struct failure_totals {
    int64_t failures;
    double gpu_hours, lost_gpu_hours, wasted_gpu_hours;
};

struct failure_group {
    struct value key;
    struct failure_totals totals;
    int64_t attempts_hosted;
    const struct failure_row *latest;
    struct map by_cause, by_category, by_blame;
    struct map runs; /* to the newest failure of each */
};

struct failure_groups {
    enum failure_trait grouping;
    struct map by_key;
    struct arena *arena;
    struct failure_totals totals;
};

static struct map_entry *entry_of(struct map *map, struct value key, struct value second,
                                  struct arena *arena)
{
    SCOPED(buffer) packed = {0};
    value_pack(&packed, key);
    value_pack(&packed, second);
    return map_entry(map, arena, packed.data, packed.size);
}

static struct failure_row *keep(const struct failure_row *row, bool is_whole, struct arena *arena)
{
    struct failure_row *kept = ARENA_NEW(arena, struct failure_row, 1);
    *kept = (struct failure_row){row->kind,
                                 value_copy(arena, row->id),
                                 value_copy(arena, row->run_id),
                                 value_copy(arena, row->cluster),
                                 value_copy(arena, row->name),
                                 is_whole ? value_copy(arena, row->failure) : value_null(),
                                 .gpu_hours = row->gpu_hours,
                                 .lost_gpu_hours = row->lost_gpu_hours,
                                 .time = row->time};
    kept->traits[TRAIT_HOST] = value_copy(arena, row->traits[TRAIT_HOST]);
    return kept;
}

static void add_to(struct failure_totals *totals, const struct failure_row *row)
{
    totals->failures++;
    totals->gpu_hours += row->gpu_hours.real;
    totals->lost_gpu_hours += row->lost_gpu_hours.real;
    totals->wasted_gpu_hours += failure_wasted_gpu_hours(row);
}

static void add_failure(void *context, const struct failure_row *row)
{
    struct failure_groups *groups = context;
    struct arena *arena = groups->arena;
    const struct value key = row->traits[groups->grouping];
    struct map_entry *entry = entry_of(&groups->by_key, key, value_null(), arena);
    struct failure_group *group = entry->value;
    if (!group) {
        group = entry->value = ARENA_NEW(arena, struct failure_group, 1);
        group->key = value_copy(arena, key);
        group->latest = keep(row, true, arena);
    }
    add_to(&group->totals, row);
    add_to(&groups->totals, row);
    word_counts_add(&group->by_cause, row->traits[TRAIT_CAUSE], arena);
    word_counts_add(&group->by_category, row->traits[TRAIT_CATEGORY], arena);
    word_counts_add(&group->by_blame, row->traits[TRAIT_BLAME], arena);
    if (!value_is_set(row->run_id))
        return;
    struct map_entry *run = entry_of(&group->runs, row->run_id, row->cluster, arena);
    if (!run->value && group->runs.count <= MAX_RUNS_LISTED)
        run->value = keep(row, false, arena);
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
    if (a->totals.failures != b->totals.failures)
        return a->totals.failures > b->totals.failures ? -1 : 1;
    return strcmp(value_or(a->key, value_text("")).text, value_or(b->key, value_text("")).text);
}

static void write_text(struct jw *out, const char *key, struct value text)
{
    jw_string(jw_key(out, key), value_is_set(text) ? text.text : NULL);
}

static void write_totals(struct jw *out, const struct failure_totals *totals)
{
    jw_int(jw_key(out, "failures"), totals->failures);
    jw_real(jw_key(out, "gpu_hours"), totals->gpu_hours);
    jw_real(jw_key(out, "lost_gpu_hours"), totals->lost_gpu_hours);
    jw_real(jw_key(out, "wasted_gpu_hours"), totals->wasted_gpu_hours);
}

static void write_group(struct jw *out, const struct failure_group *group,
                        enum failure_trait grouping)
{
    jw_begin_object(out);
    write_text(out, "key", group->key);
    write_totals(out, &group->totals);
    if (grouping == TRAIT_HOST && value_is_set(group->key))
        jw_int(jw_key(out, "attempts_hosted"), group->attempts_hosted);
    else if (grouping == TRAIT_HOST)
        jw_null(jw_key(out, "attempts_hosted"));
    word_counts_render(jw_key(out, "by_cause"), &group->by_cause);
    word_counts_render(jw_key(out, "by_category"), &group->by_category);
    word_counts_render(jw_key(out, "by_blame"), &group->by_blame);
    jw_time(jw_key(out, "latest_time"), group->latest->time);
    buffer_puts(jw_raw(jw_key(out, "latest")), group->latest->failure.text);
    render_failure(jw_key(out, "latest_item"), group->latest);
    jw_int(jw_key(out, "run_count"), (int64_t)group->runs.count);
    jw_begin_array(jw_key(out, "runs"));
    for (const struct map_entry *entry = group->runs.first; entry && entry->value;
         entry = entry->next) {
        const struct failure_row *run = entry->value;
        jw_begin_object(out);
        write_text(out, "id", run->run_id);
        write_text(out, "cluster", run->cluster);
        write_text(out, "name", run->name);
        write_text(out, "attempt_id", run->kind == &attempt_kind ? run->id : value_null());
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
    write_totals(out, &groups->totals);
    jw_string(jw_key(out, "group_by"), group_by);
    jw_begin_array(jw_key(out, "groups"));
    for (size_t i = 0; i < count; i++)
        write_group(out, &sorted[i], groups->grouping);
    jw_end_array(out);
    jw_end_object(out);
}

bool group_failures(struct call *call, struct error *err)
{
    static const char *const names[] = {[TRAIT_CAUSE] = "cause",
                                        [TRAIT_SIGNATURE] = "signature",
                                        [TRAIT_HOST] = "node",
                                        [TRAIT_CATEGORY] = "category",
                                        [TRAIT_BLAME] = "blame"};
    const char *given = call_parameter(call, "group_by");
    struct failure_groups groups = {.arena = &call->arena};
    while (given && !text_equal(given, names[groups.grouping]))
        if (++groups.grouping == COUNT(names))
            return error_invalid(
                err, "group_by: expected cause, signature, node, category or blame, not '%.100s'",
                given);

    struct failure_query query;
    if (!parse_failure_conditions(call, &query, err) ||
        !select_failures(call->db, &query, add_failure, &groups, err) ||
        (groups.grouping == TRAIT_HOST &&
         !select_attempts_hosted(call->db, &query, add_hosted, &groups, err)))
        return false;
    struct jw out = call_json(call);
    write_groups(&out, &groups, names[groups.grouping]);
    return true;
}
