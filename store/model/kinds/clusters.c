#include "store/model/age.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LEAST),
                                      CLUSTER_FIELDS(FIELD_ROW)};

static const struct state states[] = {{"ACTIVE", 0}, {"ENDED", RANK_ENDED}, {"LOST", RANK_ENDED}};

/* Only an empty team can replace one. */
static void derive(struct record *cluster, struct arena *arena)
{
    if (!cluster->values[CLUSTER_TEAM].size)
        cluster->values[CLUSTER_TEAM] = value_null();
}

const struct kind cluster_kind = {
    .name = "clusters",
    .singular = "cluster",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_MERGED,
    .ends_by_silence = true,
    .group_field = CLUSTER_NAME,
    .last_heard_field = CLUSTER_LAST_EVENT_TIME,
    .derive = derive,
};

struct report cluster_activity(const char *cluster, int64_t first, int64_t last,
                               struct arena *arena)
{
    struct report report = report_new(&cluster_kind, cluster, cluster, first, arena);
    report.state = &states[0];
    report.values[FIELD_START_TIME] = value_int(first);
    report.values[CLUSTER_LAST_EVENT_TIME] = value_int(last);
    return report;
}

struct report cluster_of_team(const struct record *cluster, const char *team, struct arena *arena)
{
    const char *id = record_id(cluster);
    struct report report = report_new(&cluster_kind, id, id, cluster->sort_time, arena);
    report.values[CLUSTER_TEAM] = value_text(team);
    return report;
}

struct report cluster_credible_report(const struct report *report, int64_t now, struct arena *arena)
{
    const int64_t latest = latest_credible_time(now);
    struct report credible = *report;
    credible.time = report->time <= latest ? report->time : now;
    credible.values = ARENA_NEW(arena, struct value, COUNT(fields));
    for (field_id i = 0; i < COUNT(fields); i++)
        if (fields[i].type != TYPE_TIME || report->values[i].integer <= latest)
            credible.values[i] = report->values[i];
    return credible;
}

/* The time of a log may be only that at which its file was copied. Points show only that their
 * cluster exists, as a log does. */
bool report_shows_activity(const struct report *report)
{
    return !report->kind->has_chunks && report->kind != &reporter_kind &&
           report->origin != ORIGIN_CONCLUSION && report->origin != ORIGIN_REMOVAL &&
           report->kind->lifetime != LIVES_APART && !report->kind->is_bookkeeping;
}
