#include "server/wrapper/reporter.h"

#include <inttypes.h>

#include "store/base/log.h"
#include "store/base/timestamp.h"

#define SEND_INTERVAL (250 * MILLISECOND)
#define RETRY_INTERVAL SECOND

/* After the command has exited: for a server that is slow, and for one that is failing. */
#define EXIT_WAIT (10 * SECOND)
#define EXIT_RETRY_TIME (2 * SECOND)

enum { MAX_REQUEST_SIZE = 1 << 20, MIN_REQUEST_SIZE = 1 << 10, REQUEST_TIMEOUT_S = 30 };
enum { HEARTBEATS_PER_LEASE = 4 };

static struct run_end known_end(struct run_reporter *reporter)
{
    pthread_mutex_lock(&reporter->lock);
    const struct run_end end = reporter->end;
    pthread_mutex_unlock(&reporter->lock);
    return end;
}

static bool send_heartbeat(struct run_reporter *reporter)
{
    if (reporter->is_registered && time_monotonic() < reporter->next_heartbeat)
        return true;
    struct run_api *api = &reporter->api;
    if (reporter->is_registered && !run_api_heartbeat(api)) {
        if (api->reply.status != 404)
            return false;
        reporter->is_registered = false; /* the server has lost the run */
    }
    if (!reporter->is_registered && !run_api_register(api))
        return false;
    reporter->is_registered = true;
    reporter->next_heartbeat = time_monotonic() + reporter->api.run.lease / HEARTBEATS_PER_LEASE;
    return true;
}

static size_t unsent_size(struct run_reporter *reporter)
{
    return reporter->sending.size - reporter->sent + backlog_count(reporter->backlog).bytes;
}

/* One request's worth. */
static bool send_output(struct run_reporter *reporter)
{
    struct buffer *sending = &reporter->sending;
    if (reporter->sent == sending->size) {
        reporter->sent = sending->size = 0;
        reporter->sending_to = backlog_take(reporter->backlog, reporter->request_size, sending);
    }
    while (reporter->sent < sending->size) {
        const size_t size = MIN(reporter->request_size, sending->size - reporter->sent);
        if (run_api_append(&reporter->api, reporter->sending_to, sending->data + reporter->sent,
                           size))
            reporter->sent += size;
        else if (reporter->api.err.kind == ERROR_TOO_LARGE && size > MIN_REQUEST_SIZE)
            reporter->request_size = size / 2;
        else
            return false;
    }
    return true;
}

static bool has_unsent(struct run_reporter *reporter, bool has_ended)
{
    return unsent_size(reporter) || scalars_are_waiting(&reporter->scalars, has_ended);
}

static bool send_end(struct run_reporter *reporter, struct run_end end)
{
    if (end.ending.status && !reporter->has_sent_end)
        reporter->has_sent_end = run_api_end(&reporter->api, end.ending, end.time);
    return reporter->has_sent_end || !end.ending.status;
}

/* Whoever sees the run end should find its last lines and points, so they go first. But the end
 * matters more, and does not wait for output that is refused or takes long. */
static bool send_round(struct run_reporter *reporter, struct run_end end)
{
    if (!send_heartbeat(reporter))
        return false;
    const size_t turns = backlog_count(reporter->backlog).logs + 1;
    bool ok = true, is_late = false;
    for (size_t i = 0; ok && !is_late && i < turns; i++) {
        ok = send_output(reporter);
        const struct run_end latest = known_end(reporter);
        is_late = latest.ending.status && time_monotonic() > latest.known_since + EXIT_WAIT / 2;
    }
    if (ok && (!is_late || reporter->has_sent_end))
        ok = scalars_send(&reporter->scalars, &reporter->api, end.ending.status);
    if (!ok)
        reporter->next_heartbeat = 0; /* which finds out whether the server still has the run */
    if (ok && !is_late && has_unsent(reporter, end.ending.status))
        return true;
    return send_end(reporter, end) && ok;
}

static void warn_once(struct run_reporter *reporter)
{
    if (!reporter->has_warned && !known_end(reporter).ending.status)
        log_warning("runledger: %s; the command runs on, and its output is kept for later",
                    reporter->api.err.message);
    reporter->has_warned = true;
}

/* Once the command has exited, a refusal is final, and other failures soon are. */
static bool is_worth_retrying(const struct run_reporter *reporter, struct run_end end)
{
    return !end.ending.status ||
           (reporter->api.reply.status / 100 != 4 &&
            time_monotonic() < MAX(end.known_since, reporter->last_success) + EXIT_RETRY_TIME);
}

/* Cut short by the command's exit. */
static void pause_for(struct run_reporter *reporter, int64_t time, bool has_ended)
{
    const int64_t deadline = time_monotonic() + time;
    pthread_mutex_lock(&reporter->lock);
    while ((has_ended || !reporter->end.ending.status) &&
           time_wait_until(&reporter->changed, &reporter->lock, deadline))
        continue;
    pthread_mutex_unlock(&reporter->lock);
}

/* Says whether there is more to do. */
static bool take_turn(struct run_reporter *reporter)
{
    const struct run_end end = known_end(reporter);
    const bool has_ended = end.ending.status;
    if (!send_round(reporter, end)) {
        warn_once(reporter);
        if (!is_worth_retrying(reporter, end))
            return false;
        pause_for(reporter, has_ended ? SEND_INTERVAL : RETRY_INTERVAL, has_ended);
        return true;
    }
    reporter->last_success = time_monotonic();
    if (!has_ended && unsent_size(reporter) < reporter->request_size &&
        !scalars_are_waiting(&reporter->scalars, false))
        pause_for(reporter, SEND_INTERVAL, false);
    return !reporter->has_sent_end || has_unsent(reporter, true);
}

static void *report(void *context)
{
    struct run_reporter *reporter = context;
    while (!reporter->give_up && take_turn(reporter))
        continue;
    pthread_mutex_lock(&reporter->lock);
    reporter->is_done = true;
    pthread_cond_broadcast(&reporter->changed);
    pthread_mutex_unlock(&reporter->lock);
    return NULL;
}

bool reporter_start(struct run_reporter *reporter, const struct options *options, struct error *err)
{
    if (!client_open_server(&reporter->api.client, options, err))
        return false;
    reporter->api.client.give_up = &reporter->give_up;
    reporter->api.client.timeout_s = REQUEST_TIMEOUT_S;
    reporter->request_size = MAX_REQUEST_SIZE;
    pthread_mutex_init(&reporter->lock, NULL);
    pthread_cond_init(&reporter->changed, NULL);
    const int failure = pthread_create(&reporter->thread, NULL, report, reporter);
    return !failure || error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

static void warn_of_losses(struct run_reporter *reporter)
{
    const size_t unsent = unsent_size(reporter);
    const int64_t dropped = backlog_count(reporter->backlog).dropped;
    if (dropped)
        log_warning("runledger: not sent: %" PRId64
                    " bytes of output, which came faster than the server took them",
                    dropped);
    SCOPED(buffer) missing = {0};
    if (!reporter->has_sent_end)
        buffer_put_listed(&missing, reporter->is_registered ? "the run's end" : "the run");
    if (unsent)
        buffer_printf(&missing, "%s%zu bytes of output", missing.size ? " and " : "", unsent);
    if (scalars_are_waiting(&reporter->scalars, true))
        buffer_printf(&missing, "%sthe last scalars", missing.size ? " and " : "");
    else
        tensorboard_folder_warn_of_cuts(&reporter->scalars.folder);
    if (reporter->scalars.has_left_out)
        log_warning("runledger: not sent: some scalars, which were past the server's --max-body");
    if (missing.size)
        log_warning("runledger: not sent: %s: %s", buffer_text(&missing),
                    reporter->give_up ? "the server was too slow" : reporter->api.err.message);
}

void reporter_finish(struct run_reporter *reporter, struct run_ending ending)
{
    const int64_t now = time_monotonic();
    pthread_mutex_lock(&reporter->lock);
    reporter->end = (struct run_end){ending, time_now(), now};
    pthread_cond_broadcast(&reporter->changed);
    while (!reporter->is_done &&
           time_wait_until(&reporter->changed, &reporter->lock, now + EXIT_WAIT))
        continue;
    reporter->give_up = !reporter->is_done;
    pthread_mutex_unlock(&reporter->lock);
    pthread_join(reporter->thread, NULL);
    warn_of_losses(reporter);
    buffer_release(&reporter->sending);
    scalars_release(&reporter->scalars);
    run_api_release(&reporter->api);
}
