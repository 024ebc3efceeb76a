#include "api/metrics/exposition.h"
#include "api/metrics/families.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"
#include "store/query/query.h"

#define FEED_AGE "runledger_feed_age_seconds"
#define FEED_FAILING "runledger_feed_failing"

enum { CLUSTERS_PER_QUERY = 100 };

struct samples {
    int64_t now;
    struct buffer ages, failures;
};

static void samples_release(struct samples *samples)
{
    buffer_release(&samples->ages);
    buffer_release(&samples->failures);
}

static void add_feed(struct samples *samples, const struct record *feed, const char *cluster_name)
{
    const char *error = record_text(feed, FEED_ERROR);
    const struct pair labels[] = {
        {"cluster", record_cluster(feed)},
        {"cluster_name", cluster_name},
        {"collector", record_text(feed, FEED_COLLECTOR)},
        {"feed", record_id(feed)},
        {"type", record_text(feed, FEED_TYPE)},
        {"reason", error},
    };
    const int64_t age = MAX(samples->now - feed->values[FEED_LAST_HEARD_TIME].integer, 0);
    if (record_cluster(feed))
        sample_write(&samples->ages, FEED_AGE, labels, COUNT(labels) - 1,
                     (double)age / (double)SECOND);
    sample_write(&samples->failures, FEED_FAILING, SLICE(labels), error != NULL);
}

/* Once its newest head was, the silence of its feeds is no fault. */
static bool was_told_to_stop(const struct record *cluster, const struct page *heads)
{
    for (const struct record *head = heads->records; head && head < heads->records + heads->count;
         head++)
        if (text_equal(record_cluster(head), record_id(cluster)))
            return head->phase == PHASE_ENDED &&
                   text_starts_with(value_or(head->values[NODE_STATE_MESSAGE], value_text("")).text,
                                    ORDERLY_DEATH);
    return false;
}

static bool add_feeds_of(struct call *call, const struct record *clusters, size_t count,
                         struct samples *samples, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct value ids[CLUSTERS_PER_QUERY];
    for (size_t i = 0; i < count; i++)
        ids[i] = clusters[i].values[FIELD_ID];
    const struct filter in_clusters = {FIELD_CLUSTER, .values = ids, .count = count};
    struct query of_feeds = {&feed_kind, .order = NEWEST_FIRST};
    struct query of_heads = {&node_kind, .order = NEWEST_FIRST};
    query_add(&of_feeds, in_clusters, &arena);
    query_add(&of_heads, in_clusters, &arena);
    query_where(&of_heads, NODE_IS_HEAD, value_int(1), &arena);
    struct page feeds, heads;
    if (!select_page(call->db, &of_feeds, &feeds, &arena, err) ||
        !select_page(call->db, &of_heads, &heads, &arena, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (was_told_to_stop(&clusters[i], &heads))
            continue;
        for (size_t k = 0; k < feeds.count; k++)
            if (value_equal(feeds.records[k].values[FIELD_CLUSTER], ids[i]) &&
                !feed_is(&feeds.records[k], "STOPPED"))
                add_feed(samples, &feeds.records[k], record_text(&clusters[i], CLUSTER_NAME));
    }
    return true;
}

static bool add_feeds_without_cluster(struct call *call, int64_t since, struct samples *samples,
                                      struct error *err)
{
    struct query query = {&feed_kind, .order = NEWEST_FIRST};
    query_where(&query, FIELD_STATUS, value_text("FAILING"), &call->arena);
    struct page feeds;
    if (!select_page(call->db, &query, &feeds, &call->arena, err))
        return false;
    for (size_t i = 0; i < feeds.count; i++)
        if (!record_cluster(&feeds.records[i]) &&
            feeds.records[i].values[FEED_LAST_HEARD_TIME].integer >= since)
            add_feed(samples, &feeds.records[i], record_text(&feeds.records[i], FEED_CLUSTER_NAME));
    return true;
}

/* A cluster is LOST for its feeds' silence, so they stay for a while, for an alert to see. */
bool write_feed_metrics(struct call *call, struct buffer *out, struct error *err)
{
    SCOPED(samples) samples = {store_now(call->api->store)};
    const int64_t since =
        samples.now - store_lost_after(call->api->store) - call->api->metrics_window;
    const struct value statuses[] = {value_text("ACTIVE"), value_text("LOST")};
    struct query query = {&cluster_kind, .since = value_int(since), .order = NEWEST_FIRST};
    query_add(&query, (struct filter){FIELD_STATUS, .values = statuses, .count = COUNT(statuses)},
              &call->arena);
    struct page clusters;
    if (!select_page(call->db, &query, &clusters, &call->arena, err) ||
        !add_feeds_without_cluster(call, since, &samples, err))
        return false;
    for (size_t i = 0; i < clusters.count; i += CLUSTERS_PER_QUERY)
        if (!add_feeds_of(call, &clusters.records[i], MIN(clusters.count - i, CLUSTERS_PER_QUERY),
                          &samples, err))
            return false;
    family_begin(out, FEED_AGE, "gauge", "Time since each feed of a live cluster was last heard.");
    buffer_append(out, samples.ages.data, samples.ages.size);
    family_begin(out, FEED_FAILING, "gauge", "1 while a feed is failing, with the reason.");
    buffer_append(out, samples.failures.data, samples.failures.size);
    return true;
}
