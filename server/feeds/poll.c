/* --poll: asks one Ray dashboard for its lists, each at its own pace. */
#include <stdlib.h>

#include "server/feeds/feed.h"
#include "server/feeds/pace.h"
#include "server/feeds/ray_lists.h"
#include "server/feeds/row_diff.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

#define MAX_BACKOFF MINUTE
#define EVENTS_TRUSTED_FOR (5 * MINUTE)

enum { REQUEST_TIMEOUT_S = 60, MAX_UNDELIVERED = 256 << 20, GREETING = RAY_LIST_COUNT };

struct list_state {
    struct seen_rows seen;
    struct pace pace;
    int64_t due;
    int failures;
    char missing[sizeof((struct fetch){0}).missing];
};

/* What we know of the cluster that is at the URL now. */
struct polled_session {
    json_t *version; /* Ray's reply; NULL while there is none */
    char *cluster;
    struct ray_ids ids;
    struct list_state lists[RAY_LIST_COUNT];
    bool has_ended_earlier_ones;
    int64_t alive, heard; /* when Ray last named this session, and last answered anything */
    int64_t announced; /* when those were last sent, by the monotonic clock; 0 if there is news */
};

struct poller {
    struct feed *feed;
    struct client ray;
    struct polled_session session;
    int64_t costs[RAY_LIST_COUNT + 1];
    int64_t clock_offset; /* Ray's clock, less ours */
    int failures;         /* in a row, to get a greeting */
    long logged_status;   /* of the last of those that was logged; 0 if there was no answer */
    struct buffer undelivered;
    int64_t next_delivery;
    bool is_standing_by;
};

static void session_release(struct polled_session *session)
{
    json_decref(session->version);
    json_decref(session->ids.jobs);
    json_decref(session->ids.live_nodes);
    free(session->cluster);
    for (size_t i = 0; i < RAY_LIST_COUNT; i++)
        seen_rows_release(&session->lists[i].seen);
    *session = (struct polled_session){0};
}

static int64_t rays_time(const struct poller *poller)
{
    return time_now() + poller->clock_offset;
}

static void announce(struct poller *poller)
{
    struct polled_session *session = &poller->session;
    const char *missing[RAY_LIST_COUNT];
    if (!session->cluster)
        return;
    for (size_t i = 0; i < RAY_LIST_COUNT; i++)
        missing[i] = *session->lists[i].missing ? session->lists[i].missing : NULL;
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
                    &(struct feed_status){session->cluster, session->heard, false, SLICE(missing)},
                    &poller->undelivered);
    session->announced = time_monotonic();
}

static void note_answer(struct poller *poller)
{
    struct polled_session *session = &poller->session;
    session->heard = rays_time(poller);
    if (!session->announced ||
        time_monotonic() - session->announced >= feed_heartbeat_interval(poller->feed))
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

/* What cannot be delivered waits here, since Ray may be gone by the time the receiver is back. */
static bool try_to_deliver(struct poller *poller)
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

/* May forget the session. */
static bool deliver(struct poller *poller)
{
    const bool ok = try_to_deliver(poller);
    if (poller->undelivered.size > MAX_UNDELIVERED) {
        log_warning("%s: too much is undelivered; dropping it, to list everything afresh",
                    poller->feed->id);
        session_release(&poller->session);
        buffer_release(&poller->undelivered);
    }
    return ok;
}

/* A list can take a request for each job or node, and longer than --lost-after in all. */
static void keep_beating(void *poller)
{
    note_answer(poller);
    try_to_deliver(poller);
}

static void enter_session(struct poller *poller, const char *cluster)
{
    struct polled_session *session = &poller->session;
    if (session->cluster && text_equal(session->cluster, cluster))
        return;
    if (session->version)
        announce(poller);
    session_release(session);
    *session =
        (struct polled_session){.cluster = strdup(cluster), .ids = {json_object(), json_object()}};
}

/* An error is an answer too, and keeps the cluster that was here last from being LOST. */
static void recall_session(struct poller *poller)
{
    json_auto_t *records = NULL;
    struct error ignored;
    if (poller->session.cluster || !list_own_records(poller, &records, &ignored))
        return;
    const char *cluster = json_string_value(json_member(json_array_get(records, 0), "cluster"));
    if (cluster)
        enter_session(poller, cluster);
}

static void note_bad_greeting(struct poller *poller, long status, const struct error *err)
{
    const bool is_fresh = !poller->failures++ || (status && status != poller->logged_status);
    if (is_fresh && !poller->feed->feeds->is_stopping) {
        poller->logged_status = status;
        log_warning("%s: %s%s", poller->feed->id, err->message,
                    status == 401 || status == 403 ? "; give Ray's token with --poll-token-file"
                                                   : "");
        if (poller->session.version)
            announce(poller); /* exactly when it was last heard, in case that is its end */
    }
    if (status) {
        recall_session(poller);
        note_answer(poller);
    }
}

/* The Date header has whole seconds, so a small difference is no difference. */
static void set_clock(struct poller *poller, int64_t date)
{
    const int64_t offset = date + SECOND / 2 - time_now();
    if (date && llabs(offset - poller->clock_offset) > 2 * SECOND)
        poller->clock_offset = llabs(offset) > 2 * SECOND ? offset : 0;
}

/* Asks which session is there. False if none could be made out. */
static bool greet(struct poller *poller)
{
    struct polled_session *session = &poller->session;
    struct fetch fetch = {&poller->ray};
    SCOPED(client_reply) reply = {0};
    json_auto_t *version = NULL;
    struct error err;
    const bool ok = ray_get(&fetch, "/api/version", NULL, 0, &reply, &version, &err);
    const char *named = json_string_value(json_member(version, "session_name"));
    const char *cluster = named ? named : "";
    poller->costs[GREETING] = reply.status ? fetch.cost : 0;
    if (!ok || !cluster_id_check("/api/version: session_name", cluster, &err)) {
        note_bad_greeting(poller, reply.status, &err);
        return false;
    }

    enter_session(poller, cluster);
    if (poller->failures || !session->version)
        log_info("%s: found %s", poller->feed->id, cluster);
    if (poller->failures)
        session->announced = 0;
    poller->failures = 0;
    json_decref(session->version);
    session->version = json_incref(version);
    set_clock(poller, reply.date);
    session->alive = rays_time(poller);
    note_answer(poller);
    return true;
}

/* A feed of events that has stopped looks just like a quiet one, so after a while neither counts.
 */
static bool was_heard_lately(const json_t *feed)
{
    const char *text = json_string_value(json_member(feed, "last_heard_time"));
    int64_t heard;
    return text && time_parse(text, &heard) && time_now() - heard < EVENTS_TRUSTED_FOR;
}

static bool events_bring_tasks(struct poller *poller)
{
    json_auto_t *feeds = NULL;
    struct error ignored;
    sink_list(poller->feed->sink, "/api/v1/feeds", "cluster", poller->session.cluster, &feeds,
              &ignored);
    for (size_t i = 0; i < json_array_size(feeds); i++) {
        const json_t *feed = json_array_get(feeds, i);
        const char *status = json_string_value(json_member(feed, "status"));
        if (json_is_true(json_member(feed, "brings_tasks")) && status &&
            text_equal(status, "ACTIVE") && was_heard_lately(feed))
            return true;
    }
    return false;
}

static int64_t interval_of(const struct poller *poller, size_t which, int failures)
{
    const int64_t usual = poller->feed->feeds->options->poll_interval;
    const int64_t paced = pace_interval(SLICE(poller->costs), which, usual);
    return MAX(paced, MIN(MIN(paced, MAX_BACKOFF) << MIN(failures, 4), MAX_BACKOFF));
}

static void note_missing(struct poller *poller, struct list_state *state, const char *missing)
{
    if (text_equal(state->missing, missing))
        return;
    if (*missing && !*state->missing)
        log_warning("%s: %s", poller->feed->id, missing);
    snprintf(state->missing, sizeof state->missing, "%s", missing);
    poller->session.announced = 0;
}

/* Ray's events are stamped in whole seconds. A polled row goes before the second in which it was
 * asked for, so that it can never pass for newer than an event that it did not see. */
static int64_t report_time(const struct poller *poller)
{
    return rays_time(poller) / SECOND * SECOND - MILLISECOND;
}

/* The rows count only if the session is still the same after them. */
static void take_rows(struct poller *poller, size_t which, const struct fetch *fetch, int64_t time)
{
    struct polled_session *session = &poller->session;
    struct list_state *state = &session->lists[which];
    SCOPED(buffer) events = {0};
    SCOPED(buffer) cluster = {0};
    buffer_puts(&cluster, session->cluster);
    /* Two polls within a second still need an order. */
    const struct poll_result result = {
        buffer_text(&cluster), fetch->rows, MAX(time, state->seen.time + 1), !fetch->is_partial,
        text_equal(ray_lists[which].name, "objects") ? "released_objects" : NULL};
    row_diff_put(&state->seen, &result, &events);
    if (!events.size || (greet(poller) && text_equal(session->cluster, result.cluster)))
        buffer_append(&poller->undelivered, events.data, events.size);
    else
        seen_rows_release(&state->seen);
}

static void poll_list(struct poller *poller, size_t which)
{
    const struct ray_list *list = &ray_lists[which];
    struct list_state *state = &poller->session.lists[which];
    json_auto_t *rows = json_object();
    struct fetch fetch = {&poller->ray, &poller->session.ids, keep_beating, poller, rows};
    struct error err;
    const int64_t started = time_monotonic(), time = report_time(poller);
    const bool is_needed = !text_equal(list->name, "tasks") || !events_bring_tasks(poller);
    const bool ok = !is_needed || list->fetch(&fetch, list, &err);
    const int64_t ended = time_monotonic();

    /* Rows that have changed cost a greeting too. */
    poller->costs[which] = is_needed ? fetch.cost + poller->costs[GREETING] : 0;
    state->failures = ok ? 0 : state->failures + 1;
    state->due = pace_due(&state->pace, started, ended, interval_of(poller, which, state->failures),
                          poller->feed->feeds->options->poll_interval);
    log_debug("%s: %s took %.3f s; due again in %.1f s", poller->feed->id, list->name,
              (double)fetch.cost / SECOND, (double)(state->due - ended) / SECOND);
    if (!ok)
        snprintf(fetch.missing, sizeof fetch.missing, "%s: %.250s", list->name, err.message);
    /* If Ray has gone altogether, the greeting says so, and no list is missing in particular. */
    if (ok || fetch.was_answered || greet(poller))
        note_missing(poller, state, fetch.missing);
    if (fetch.was_answered)
        note_answer(poller);
    if (ok && is_needed)
        take_rows(poller, which, &fetch, time);
}

/* Of the servers that share a database, one polls each URL. */
static bool has_turn(struct poller *poller)
{
    struct feed *feed = poller->feed;
    bool is_ours = !poller->is_standing_by;
    if (feed->feeds->store)
        store_claim(feed->feeds->store, feed->id, &is_ours);
    if (is_ours == poller->is_standing_by) {
        log_info("%s: %s", feed->id,
                 is_ours ? "taking over" : "another server polls it; standing by");
        session_release(&poller->session);
    }
    poller->is_standing_by = !is_ours;
    return is_ours;
}

/* Gives the time until the next round. */
static int64_t poll_round(struct poller *poller)
{
    struct feed *feed = poller->feed;
    if (!has_turn(poller)) {
        deliver(poller);
        return SECOND;
    }
    greet(poller);
    deliver(poller);
    for (size_t i = 0; i < RAY_LIST_COUNT && !poller->failures && !feed->feeds->is_stopping; i++) {
        if (poller->session.version && poller->session.lists[i].due <= time_monotonic()) {
            poll_list(poller, i);
            deliver(poller);
        }
    }
    /* Lists that fall due together wait for the same round. */
    const int64_t wait = interval_of(poller, GREETING, poller->failures);
    return MIN(wait, feed_heartbeat_interval(feed) * (poller->failures ? 2 : 1));
}

bool poll_run(struct feed *feed)
{
    struct poller poller = {feed};
    struct error err;
    const bool is_open = client_open(&poller.ray, feed->target, &err);
    if (!is_open)
        log_error("%s: %s", feed->id, err.message);
    poller.ray.bearer_token = feed->feeds->poll_token;
    poller.ray.give_up = &feed->feeds->is_stopping;
    poller.ray.timeout_s = REQUEST_TIMEOUT_S;
    while (is_open && !feed->feeds->is_stopping)
        feed_sleep(feed, poll_round(&poller));

    while (!deliver(&poller) && !feed->feeds->must_stop)
        feed_sleep_while_draining(feed, 200 * MILLISECOND);
    const bool drained = is_open && !poller.undelivered.size;
    buffer_release(&poller.undelivered);
    session_release(&poller.session);
    client_release(&poller.ray);
    return drained;
}
