#include "api/metrics/exposition.h"
#include "api/metrics/families.h"
#include "store/model/kinds.h"
#include "store/query/insights.h"

static bool write_counts(struct call *call, const struct kind *kind, struct buffer *out,
                         struct error *err)
{
    const char *name = arena_printf(&call->arena, "runledger_%s", kind->name);
    struct summary summary;
    if (!select_summary(call->db, &(struct query){kind}, FIELD_STATUS, &summary, &call->arena, err))
        return false;
    family_begin(out, name, "gauge",
                 arena_printf(&call->arena, "Recorded %s, by status.", kind->name));
    for (size_t i = 0; i < kind->state_count; i++)
        sample_write(out, name, &(struct pair){"status", kind->states[i].name}, 1,
                     (double)summary.tally.by_state[i]);
    return true;
}

static bool write_restarts(struct call *call, struct buffer *out, struct error *err)
{
    static const char name[] = "runledger_train_restarts";
    struct summary summary;
    if (!select_summary(call->db, &(struct query){&attempt_kind}, ATTEMPT_RESTART_CAUSE, &summary,
                        &call->arena, err))
        return false;
    family_begin(out, name, "gauge", "Attempts that followed another, by why that one failed.");
    for (size_t i = 0; i < summary.group_count; i++)
        if (value_is_set(summary.groups[i].key))
            sample_write(out, name, &(struct pair){"cause", summary.groups[i].key.text}, 1,
                         (double)summary.groups[i].tally.total);
    return true;
}

struct failure_family {
    struct buffer *out;
    const char *name;
};

static void write_failure_count(void *context, const struct diagnosis_count *count)
{
    const struct failure_family *family = context;
    const struct pair labels[] = {{"category", count->category}, {"blame", count->blame}};
    sample_write(family->out, family->name, SLICE(labels), (double)count->count);
}

static bool write_failures(struct call *call, const struct kind *kind, struct buffer *out,
                           struct error *err)
{
    struct arena *arena = &call->arena;
    struct failure_family family = {out,
                                    arena_printf(arena, "runledger_%s_failures", kind->singular)};
    family_begin(
        out, family.name, "gauge",
        arena_printf(arena, "Recorded %s that failed, by category and blame.", kind->name));
    return select_diagnosis_counts(call->db, kind, write_failure_count, &family, err);
}

bool write_history_metrics(struct call *call, struct buffer *out, struct error *err)
{
    static const struct kind *const counted[] = {&cluster_kind, &run_kind, &job_kind, &actor_kind,
                                                 &node_kind};
    for (size_t i = 0; i < COUNT(counted); i++)
        if (!write_counts(call, counted[i], out, err))
            return false;
    for (size_t i = 0; i < kind_count; i++)
        if (all_kinds[i]->failure_field && !write_failures(call, all_kinds[i], out, err))
            return false;
    return write_restarts(call, out, err) && write_feed_metrics(call, out, err);
}
