/* --poll: asks one Ray dashboard for its lists and logs, each at its own pace. */
#include "server/feeds/poller.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

#define EVENTS_TRUSTED_FOR (5 * MINUTE)

enum { REQUEST_TIMEOUT_S = 60, MAX_UNDELIVERED = 256 << 20 };

/* May forget the session. */
static bool deliver(struct poller *poller)
{
    const bool ok = poller_try_to_deliver(poller);
    if (poller->undelivered.size > MAX_UNDELIVERED) {
        log_warning("%s: too much is undelivered; dropping it, to list everything afresh",
                    poller->feed->id);
        polled_session_release(&poller->session);
        buffer_release(&poller->undelivered);
    }
    return ok;
}

/* A list can take a request for each job or node, and longer than --lost-after in all. */
static void keep_beating(void *poller)
{
    poller_note_answer(poller);
    poller_try_to_deliver(poller);
}

/* A feed that has stopped looks just like a quiet one, so after a while neither counts. */
static bool was_heard_lately(const json_t *feed)
{
    const char *text = json_string_value(json_member(feed, "last_heard_time"));
    int64_t heard;
    return text && time_parse(text, &heard) && time_now() - heard < EVENTS_TRUSTED_FOR;
}

static bool is_active(const json_t *feed, const char *wanted_type)
{
    const char *status = json_string_value(json_member(feed, "status"));
    const char *type = json_string_value(json_member(feed, "type"));
    return type && text_equal(type, wanted_type) && status && text_equal(status, "ACTIVE");
}

/* Export files bring tasks too, but not their names. */
static bool pushes_bring_tasks(struct poller *poller)
{
    json_auto_t *feeds = NULL;
    struct error ignored;
    sink_list(poller->feed->sink, "/api/v1/feeds", "cluster", poller->session.cluster, &feeds,
              &ignored);
    for (size_t i = 0; i < json_array_size(feeds); i++) {
        const json_t *feed = json_array_get(feeds, i);
        if (json_is_true(json_member(feed, "brings_tasks")) && is_active(feed, "PUSH") &&
            was_heard_lately(feed))
            return true;
    }
    return false;
}

static int64_t interval_of(const struct poller *poller, size_t which, int failures)
{
    const int64_t usual = poller->feed->feeds->options->poll_interval;
    return pace_back_off(pace_interval(SLICE(poller->costs), which, usual), failures);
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
    return poller_rays_time(poller) / SECOND * SECOND - MILLISECOND;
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
    const bool are_kept =
        !events.size || (poller_greet(poller) && text_equal(session->cluster, result.cluster));
    job_watch_end_poll(&session->ids.jobs, are_kept);
    if (are_kept)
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
    const bool is_needed = !text_equal(list->name, "tasks") || !pushes_bring_tasks(poller);
    const bool ok = !is_needed || list->fetch(&fetch, list, &err);
    const int64_t ended = time_monotonic();

    /* Rows that have changed cost a greeting too. */
    poller->costs[which] = is_needed ? fetch.cost + poller->costs[GREETING] : 0;
    const bool was_failing = state->failures >= LASTING_FAILURES;
    state->failures = ok ? 0 : state->failures + 1;
    if (was_failing != (state->failures >= LASTING_FAILURES))
        poller->session.announced = 0;
    state->due = pace_due(&state->pace, started, ended, interval_of(poller, which, state->failures),
                          poller->feed->feeds->options->poll_interval);
    log_debug("%s: %s took %.3f s; due again in %.1f s", poller->feed->id, list->name,
              (double)fetch.cost / SECOND, (double)(state->due - ended) / SECOND);
    if (!ok) {
        job_watch_end_poll(&poller->session.ids.jobs, false);
        if (fetch.status / 100 == 4)
            ray_token_note_failure(&poller->token, fetch.status, &err);
        snprintf(fetch.missing, sizeof fetch.missing, "%s: %.250s", list->name, err.message);
    }
    /* If Ray has gone altogether, the greeting says so, and no list is missing in particular. */
    if (ok || fetch.was_answered || poller_greet(poller))
        note_missing(poller, state, fetch.missing);
    if (fetch.was_answered)
        poller_note_answer(poller);
    if (ok)
        log_watch_note_rows(&poller->session.logs.watch, rows, ended);
    if (ok && is_needed)
        take_rows(poller, which, &fetch, time);
}

/* A server's own follower is heard only when it has read something. */
static size_t count_followers(struct poller *poller)
{
    json_auto_t *feeds = NULL;
    struct error ignored;
    size_t count = 0;
    sink_list(poller->feed->sink, "/api/v1/feeds", "cluster", poller->session.cluster, &feeds,
              &ignored);
    for (size_t i = 0; i < json_array_size(feeds); i++) {
        const json_t *feed = json_array_get(feeds, i);
        const bool is_ours =
            !json_member(feed, "collector") && poller->feed->feeds->options->follow.count;
        count += is_active(feed, "FOLLOW") && (is_ours || was_heard_lately(feed));
    }
    return count;
}

/* The pod of what has failed may be about to go, so its logs wait for no pause. */
static bool are_logs_due(const struct poller *poller)
{
    const struct polled_session *session = &poller->session;
    return feed_reads_logs(poller->feed) && session->version && !poller->failures &&
           !poller->undelivered.size && !poller->feed->feeds->is_stopping &&
           (session->lists[LOGS].due <= time_monotonic() ||
            session->logs.watch.failed_at > session->logs_polled);
}

static void poll_logs(struct poller *poller)
{
    struct feed *feed = poller->feed;
    const struct options *options = feed->feeds->options;
    struct polled_session *session = &poller->session;
    struct list_state *state = &session->lists[LOGS];
    struct fetch fetch = {&poller->ray, &session->ids};
    const struct log_turn turn = {&fetch,
                                  feed->sink,
                                  session->cluster,
                                  options->logs,
                                  count_followers(poller),
                                  options->poll_interval,
                                  poller_rays_time(poller)};
    struct error err;
    session->logs_polled = time_monotonic();
    const bool ok = polled_logs_take_turn(&session->logs, &turn, &err);
    poller->costs[LOGS] = fetch.cost;
    state->due = pace_due(&state->pace, session->logs_polled, time_monotonic(),
                          interval_of(poller, LOGS, 0), options->poll_interval);
    if (!ok && err.kind == ERROR_NOT_FOUND) {
        feed_note_logs_refused(feed);
        return;
    }
    state->due += feed_note_delivery(feed, ok, &err);
    /* If Ray has gone altogether, no log is missing in particular. */
    if (ok && !feed->feeds->is_stopping &&
        (fetch.status || !*fetch.missing || poller_greet(poller)))
        note_missing(poller, state, fetch.missing);
    if (fetch.was_answered)
        poller_note_answer(poller);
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
        polled_session_release(&poller->session);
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
    poller_greet(poller);
    deliver(poller);
    for (size_t i = 0; i < RAY_LIST_COUNT && !poller->failures && !feed->feeds->is_stopping; i++) {
        if (poller->session.version && poller->session.lists[i].due <= time_monotonic()) {
            poll_list(poller, i);
            deliver(poller);
        }
    }
    if (are_logs_due(poller)) {
        poll_logs(poller);
        deliver(poller);
    }
    /* Lists that fall due together wait for the same round. */
    const int64_t wait = interval_of(poller, GREETING, poller->failures);
    return MIN(wait, feed_heartbeat_interval(feed) * (poller->failures ? 2 : 1));
}

bool poll_run(struct feed *feed)
{
    struct poller poller = {feed, .token.source = &feed->token};
    struct error err;
    const bool is_open = client_open(&poller.ray, feed->target, &err);
    if (!is_open)
        log_error("%s: %s", feed->id, err.message);
    poller.ray.give_up = &feed->feeds->is_stopping;
    poller.ray.timeout_s = REQUEST_TIMEOUT_S;
    while (is_open && !feed->feeds->is_stopping)
        feed_sleep(feed, poll_round(&poller));

    poller_take_leave(&poller);
    while (!deliver(&poller) && !feed->feeds->must_stop)
        feed_sleep_while_draining(feed, 200 * MILLISECOND);
    const bool drained = is_open && !poller.undelivered.size;
    buffer_release(&poller.undelivered);
    polled_session_release(&poller.session);
    client_release(&poller.ray);
    return drained;
}
