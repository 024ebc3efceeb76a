#include "api/metrics/exposition.h"
#include "api/metrics/families.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"
#include "store/query/query.h"

#define FEED_AGE "runledger_feed_age_seconds"

enum { CLUSTERS_PER_QUERY = 100 };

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

static void write_feed(const struct record *feed, const struct record *cluster, int64_t now,
                       struct buffer *out)
{
    const struct pair labels[] = {
        {"cluster", record_id(cluster)},
        {"cluster_name", record_text(cluster, CLUSTER_NAME)},
        {"collector", record_text(feed, FEED_COLLECTOR)},
        {"feed", record_id(feed)},
        {"type", record_text(feed, FEED_TYPE)},
    };
    const int64_t age = MAX(now - feed->values[FEED_LAST_HEARD_TIME].integer, 0);
    sample_write(out, FEED_AGE, SLICE(labels), (double)age / (double)SECOND);
}

static bool write_feeds_of(struct call *call, const struct record *clusters, size_t count,
                           int64_t now, struct buffer *out, struct error *err)
{
    struct value ids[CLUSTERS_PER_QUERY];
    for (size_t i = 0; i < count; i++)
        ids[i] = clusters[i].values[FIELD_ID];
    struct query query = {&feed_kind, .order = NEWEST_FIRST};
    query_add(&query, (struct filter){FIELD_CLUSTER, .values = ids, .count = count}, &call->arena);
    struct page feeds;
    if (!select_page(call->db, &query, &feeds, &call->arena, err))
        return false;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < feeds.count; k++)
            if (value_equal(feeds.records[k].values[FIELD_CLUSTER], ids[i]))
                write_feed(&feeds.records[k], &clusters[i], now, out);
    return true;
}

/* A cluster is LOST for its feeds' silence, so they stay for a while, for an alert to see. */
static bool write_feeds(struct call *call, struct buffer *out, struct error *err)
{
    const int64_t now = store_now(call->api->store);
    const int64_t shown_for = store_lost_after(call->api->store) + call->api->metrics_window;
    const struct value statuses[] = {value_text("ACTIVE"), value_text("LOST")};
    struct query query = {&cluster_kind, .since = value_int(now - shown_for),
                          .order = NEWEST_FIRST};
    query_add(&query, (struct filter){FIELD_STATUS, .values = statuses, .count = COUNT(statuses)},
              &call->arena);
    struct page clusters;
    if (!select_page(call->db, &query, &clusters, &call->arena, err))
        return false;
    family_begin(out, FEED_AGE, "gauge", "Time since each feed of a live cluster was last heard.");
    for (size_t i = 0; i < clusters.count; i += CLUSTERS_PER_QUERY)
        if (!write_feeds_of(call, &clusters.records[i], MIN(clusters.count - i, CLUSTERS_PER_QUERY),
                            now, out, err))
            return false;
    return true;
}

bool write_history_metrics(struct call *call, struct buffer *out, struct error *err)
{
    static const struct kind *const counted[] = {&cluster_kind, &run_kind, &job_kind, &actor_kind,
                                                 &node_kind};
    for (size_t i = 0; i < COUNT(counted); i++)
        if (!write_counts(call, counted[i], out, err))
            return false;
    return write_restarts(call, out, err) && write_feeds(call, out, err);
}
