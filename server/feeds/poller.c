#include "server/feeds/poller.h"

#include <stdlib.h>

#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

/* A collector that is stopped this soon after Ray is taken to have been stopped with it. */
#define STOPPED_TOGETHER (2 * MINUTE)

void polled_session_release(struct polled_session *session)
{
    json_decref(session->version);
    job_watch_release(&session->ids.jobs);
    json_decref(session->ids.live_nodes);
    json_decref(session->ids.open_jobs);
    polled_logs_release(&session->logs);
    free(session->cluster);
    for (size_t i = 0; i < RAY_LIST_COUNT; i++)
        seen_rows_release(&session->lists[i].seen);
    *session = (struct polled_session){0};
}

int64_t poller_rays_time(const struct poller *poller)
{
    return time_now() + poller->clock_offset;
}

static void announce(struct poller *poller)
{
    struct polled_session *session = &poller->session;
    const char *missing[COUNT(session->lists)], *error = poller->failure.message;
    if (!session->cluster)
        return;
    for (size_t i = 0; i < COUNT(missing); i++) {
        missing[i] = *session->lists[i].missing ? session->lists[i].missing : NULL;
        if (!*error && missing[i] && session->lists[i].failures >= LASTING_FAILURES)
            error = missing[i];
    }
    if (session->version) {
        struct jw event = event_begin(&poller->undelivered, "RUNLEDGER_CLUSTER", session->cluster,
                                      session->alive);
        jw_begin_object(jw_key(&event, "event_data"));
        jw_string(jw_key(&event, "status"), "ACTIVE");
        jw_time(jw_key(&event, "start_time"), session->alive);
        jw_time(jw_key(&event, "last_event_time"), session->alive);
        jw_string(jw_key(&event, "ray_version"),
                  json_string_value(json_member(session->version, "ray_version")));
        jw_string(jw_key(&event, "ray_commit"),
                  json_string_value(json_member(session->version, "ray_commit")));
        jw_end_object(&event);
        event_end(&event);
    }
    feed_put_status(poller->feed,
                    &(struct feed_status){session->cluster, session->heard, false, SLICE(missing),
                                          error, poller->has_stopped || session->is_over,
                                          session->logs.progress_read},
                    &poller->undelivered);
    session->announced = time_monotonic();
}

static bool is_heartbeat_due(const struct poller *poller, int64_t last)
{
    return !last || time_monotonic() - last >= feed_heartbeat_interval(poller->feed);
}

void poller_note_answer(struct poller *poller)
{
    struct polled_session *session = &poller->session;
    session->heard = poller_rays_time(poller);
    if (is_heartbeat_due(poller, session->announced))
        announce(poller);
}

static bool list_own_records(struct poller *poller, json_t **records, struct error *err)
{
    return sink_list(poller->feed->sink, "/api/v1/feeds", "id", poller->feed->id, records, err);
}

/* Whatever this feed reported on before, in any of its lives, has been replaced. */
static bool end_earlier_sessions(struct poller *poller, struct error *err)
{
    struct polled_session *session = &poller->session;
    json_auto_t *records = NULL;
    if (!session->version || session->has_ended_earlier_ones)
        return true;
    if (!list_own_records(poller, &records, err))
        return false;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const char *cluster = json_string_value(json_member(json_array_get(records, i), "cluster"));
        if (cluster && !text_equal(cluster, session->cluster) &&
            !sink_end_cluster(poller->feed->sink, cluster, err))
            return false;
    }
    session->has_ended_earlier_ones = true;
    return true;
}

bool poller_try_to_deliver(struct poller *poller)
{
    struct feed *feed = poller->feed;
    struct error err;
    if (!poller->undelivered.size || time_monotonic() < poller->next_delivery)
        return !poller->undelivered.size;
    const bool ok = sink_add_lines(feed->sink, &poller->undelivered, &err) &&
                    sink_flush(feed->sink, &err) && end_earlier_sessions(poller, &err);
    poller->next_delivery = time_monotonic() + feed_note_delivery(feed, ok, &err);
    if (ok)
        buffer_release(&poller->undelivered);
    return ok;
}

static void enter_session(struct poller *poller, const char *cluster)
{
    struct polled_session *session = &poller->session;
    if (session->cluster && text_equal(session->cluster, cluster))
        return;
    session->is_over = true;
    if (session->version)
        announce(poller);
    polled_session_release(session);
    *session =
        (struct polled_session){.cluster = strdup(cluster), .ids = {json_object(), json_object()}};
}

/* An error is an answer too, and keeps the cluster that was here last from being LOST. */
static bool recall_session(struct poller *poller)
{
    json_auto_t *records = NULL;
    struct error ignored;
    if (!poller->session.cluster && !list_own_records(poller, &records, &ignored))
        return false;
    for (size_t i = 0; i < json_array_size(records) && !poller->session.cluster; i++) {
        const char *cluster = json_string_value(json_member(json_array_get(records, i), "cluster"));
        if (cluster)
            enter_session(poller, cluster);
    }
    return true;
}

static bool any_record_has(const json_t *records, const char *key, const char *wanted)
{
    for (size_t i = 0; i < json_array_size(records); i++) {
        const char *text = json_string_value(json_member(json_array_get(records, i), key));
        if (text && text_equal(text, wanted))
            return true;
    }
    return false;
}

/* Nothing is amiss in the silence of a cluster that has ended. */
static void check_if_over(struct poller *poller)
{
    struct polled_session *session = &poller->session;
    json_auto_t *clusters = NULL;
    struct error ignored;
    if (!session->cluster || session->is_over ||
        !sink_list(poller->feed->sink, "/api/v1/clusters", "id", session->cluster, &clusters,
                   &ignored))
        return;
    session->is_over = any_record_has(clusters, "status", "ENDED");
    if (session->is_over)
        session->announced = 0;
}

/* A failure with no cluster to show it on gets a record of its own, until the poll works. It is of
 * no use later, so it does not wait for a receiver that is down. */
static void announce_alone(struct poller *poller)
{
    struct feed *feed = poller->feed;
    SCOPED(buffer) event = {0};
    struct error ignored;
    feed_put_status(feed,
                    &(struct feed_status){.heard = time_now(),
                                          .error = poller->failure.message,
                                          .has_stopped = poller->has_stopped},
                    &event);
    if (sink_add_lines(feed->sink, &event, &ignored) && sink_flush(feed->sink, &ignored))
        poller->announced_alone = time_monotonic();
}

static void note_lasting_failure(struct poller *poller, long status, const struct error *err)
{
    struct polled_session *session = &poller->session;
    if (!text_equal(poller->failure.message, err->message))
        session->announced = poller->announced_alone = 0;
    poller->failure = *err;
    if (!recall_session(poller))
        return;
    check_if_over(poller);
    /* A 5xx is what a proxy says of a cluster that is gone. Anything else is from a new one. */
    const bool is_alone = !session->cluster || (session->is_over && status && status < 500);
    if (is_alone && is_heartbeat_due(poller, poller->announced_alone))
        announce_alone(poller);
}

static void note_bad_greeting(struct poller *poller, long status, const struct error *err)
{
    struct polled_session *session = &poller->session;
    if (poller->feed->feeds->is_stopping)
        return;
    if (!poller->failures++ || (status && status != poller->logged_status)) {
        poller->logged_status = status;
        log_warning("%s: %s", poller->feed->id, err->message);
        if (session->version)
            session->announced = 0; /* exactly when it was last heard, in case that is its end */
    }
    if (status_is_refusal(status) || poller->failures >= LASTING_FAILURES)
        note_lasting_failure(poller, status, err);
    else if (status)
        recall_session(poller);
    if (status && !session->is_over)
        poller_note_answer(poller);
    else if (!session->announced)
        announce(poller);
}

/* The Date header has whole seconds, so a small difference is no difference. */
static void set_clock(struct poller *poller, int64_t date)
{
    const int64_t offset = date + SECOND / 2 - time_now();
    if (date && llabs(offset - poller->clock_offset) > 2 * SECOND)
        poller->clock_offset = llabs(offset) > 2 * SECOND ? offset : 0;
}

/* Ray may have another token or mode by now, and a newer one refuses a token it does not want. */
static bool get_version(struct poller *poller, struct fetch *fetch, struct client_reply *reply,
                        json_t **version, struct error *err)
{
    if (!poller->token.is_settled)
        ray_token_settle(&poller->token, &poller->ray);
    for (bool may_retry = true;; may_retry = false) {
        if (ray_get(fetch, "/api/version", NULL, 0, reply, version, err))
            return true;
        ray_token_note_failure(&poller->token, reply->status, err);
        if (!may_retry || reply->status / 100 != 4 ||
            !ray_token_settle(&poller->token, &poller->ray))
            return false;
    }
}

bool poller_greet(struct poller *poller)
{
    struct polled_session *session = &poller->session;
    struct fetch fetch = {&poller->ray};
    SCOPED(client_reply) reply = {0};
    json_auto_t *version = NULL;
    struct error err;
    const bool ok = get_version(poller, &fetch, &reply, &version, &err);
    const char *named = json_string_value(json_member(version, "session_name"));
    const char *cluster = named ? named : "";
    poller->costs[GREETING] = reply.status ? fetch.cost : 0;
    if (!ok || !cluster_id_check("/api/version: session_name", cluster, &err)) {
        note_bad_greeting(poller, reply.status, &err);
        return false;
    }

    *poller->failure.message = 0;
    poller->announced_alone = 0;
    enter_session(poller, cluster);
    session->is_over = false;
    if (poller->failures || !session->version)
        log_info("%s: found %s", poller->feed->id, cluster);
    if (poller->failures)
        session->announced = 0;
    poller->failures = 0;
    json_decref(session->version);
    session->version = json_incref(version);
    set_clock(poller, reply.date);
    session->alive = poller_rays_time(poller);
    poller_note_answer(poller);
    return true;
}

static bool is_followed_here(struct poller *poller)
{
    json_auto_t *feeds = NULL;
    struct error ignored;
    return poller->feed->feeds->options->follow.count &&
           sink_list(poller->feed->sink, "/api/v1/feeds", "cluster", poller->session.cluster,
                     &feeds, &ignored) &&
           any_record_has(feeds, "type", "FOLLOW");
}

void poller_take_leave(struct poller *poller)
{
    struct feed *feed = poller->feed;
    const struct polled_session *session = &poller->session;
    poller->has_stopped = true;
    if (poller->announced_alone)
        announce_alone(poller);
    /* A server's own downtime is not silence. */
    if (!feed->feeds->collector || session->is_over)
        return;
    /* `ray stop` and `kill -9` look alike to a poll, but only the first is written in the files. */
    const int64_t lost_after = feed->sink->lost_after ? feed->sink->lost_after : STOPPED_TOGETHER;
    const bool has_just_gone =
        poller_rays_time(poller) - session->alive < MIN(STOPPED_TOGETHER, lost_after);
    if (!poller->failures || (has_just_gone && !is_followed_here(poller)))
        announce(poller);
}
