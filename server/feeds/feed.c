#include "server/feeds/feed.h"

#include "store/base/log.h"
#include "store/base/timestamp.h"

static void sleep_unless(struct feeds *feeds, const atomic_bool *flag, int64_t duration)
{
    const int64_t until = time_monotonic() + MAX(duration, 0);
    pthread_mutex_lock(&feeds->mutex);
    while (!*flag && time_wait_until(&feeds->changed, &feeds->mutex, until))
        continue;
    pthread_mutex_unlock(&feeds->mutex);
}

void feed_sleep(struct feed *feed, int64_t duration)
{
    sleep_unless(feed->feeds, &feed->feeds->is_stopping, duration);
}

void feed_sleep_while_draining(struct feed *feed, int64_t duration)
{
    sleep_unless(feed->feeds, &feed->feeds->must_stop, duration);
}

int64_t feed_note_delivery(struct feed *feed, bool delivered, const struct error *err)
{
    if (delivered && feed->failures)
        log_info("%s: storing again", feed->id);
    if (!delivered && !feed->failures && !feed->feeds->must_stop)
        log_warning("%s: cannot store events, and will go on trying: %s", feed->id, err->message);
    feed->failures = delivered ? 0 : MIN(feed->failures + 1, 5);
    return delivered ? 0 : 100 * MILLISECOND << feed->failures;
}

bool feed_reads_logs(const struct feed *feed)
{
    return !feed->logs_refused_at || time_monotonic() - feed->logs_refused_at >= MINUTE;
}

void feed_note_logs_refused(struct feed *feed)
{
    if (!feed->logs_refused_at)
        log_warning("%s: logs are left out until the server is new enough to keep them", feed->id);
    feed->logs_refused_at = time_monotonic();
}

int64_t feed_heartbeat_interval(const struct feed *feed)
{
    const int64_t limits[] = {feed->sink->lost_after, feed->feeds->options->stall_after};
    int64_t interval = 10 * SECOND;
    for (size_t i = 0; i < COUNT(limits); i++)
        if (limits[i])
            interval = MIN(interval, limits[i] / 4);
    return interval;
}

void feed_put_status(const struct feed *feed, const struct feed_status *status,
                     struct buffer *events)
{
    const bool is_failing = status->error && *status->error;
    struct jw event = event_begin(events, "RUNLEDGER_FEED", status->cluster,
                                  status->heard ? status->heard : time_now());
    jw_begin_object(jw_key(&event, "event_data"));
    jw_string(jw_key(&event, "id"), feed->id);
    jw_string(jw_key(&event, "status"), status->has_stopped ? "STOPPED"
                                        : is_failing        ? "FAILING"
                                                            : "ACTIVE");
    if (is_failing)
        jw_string(jw_key(&event, "error"), status->error);
    if (!status->cluster)
        jw_string(jw_key(&event, "cluster_name"), feed->name);
    jw_string(jw_key(&event, "type"), feed->type);
    jw_string(jw_key(&event, "collector"), feed->feeds->collector);
    if (status->heard) {
        jw_time(jw_key(&event, "start_time"), status->heard);
        jw_time(jw_key(&event, "last_heard_time"), status->heard);
    }
    if (status->progress_read)
        jw_time(jw_key(&event, "progress_read_time"), status->progress_read);
    jw_bool(jw_key(&event, "brings_tasks"), status->brings_tasks);
    jw_begin_array(jw_key(&event, "missing"));
    for (size_t i = 0; i < status->missing_count; i++)
        if (status->missing[i])
            jw_string(&event, status->missing[i]);
    jw_end_array(&event);
    jw_end_object(&event);
    event_end(&event);
}
