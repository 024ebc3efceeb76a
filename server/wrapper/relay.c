#include "server/wrapper/relay.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "store/base/log.h"
#include "store/base/timestamp.h"

/* For a process that outlives the command only to finish its output, as a `tee` does. */
#define LINGER_TIME (500 * MILLISECOND)

#define STUCK_AFTER (2 * SECOND)
#define INTERRUPT_EVERY (10 * MILLISECOND)

enum { CHECK_INTERVAL_MS = 100 };

static bool write_all(const struct relay *relay, const char *text, size_t size)
{
    const int to = relay->to;
    while (size && !relay->is_given_up) {
        const ssize_t written = write(to, text, size);
        if (written >= 0) {
            text += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){to, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

/* Gives how much it read, or 0 if that was the last. A reader that has gone ends the stream, so
 * that the command gets the SIGPIPE that it would have got. A full disk ends only the passing. */
static size_t pass_some(struct relay *relay)
{
    char text[KIB(64)];
    const ssize_t size = read(relay->from, text, sizeof text);
    if (size <= 0)
        return 0;
    rank_filer_add(&relay->filer, text, (size_t)size);
    if (write_all(relay, text, (size_t)size))
        return (size_t)size;
    if (errno == EPIPE)
        return 0;
    if (!relay->has_warned)
        log_warning("runledger: cannot pass the command's output on: %s", strerror(errno));
    relay->has_warned = true;
    return (size_t)size;
}

static void pass_all(struct relay *relay)
{
    for (int64_t deadline = INT64_MAX; time_monotonic() < deadline;) {
        if (poll(&(struct pollfd){relay->from, POLLIN}, 1, CHECK_INTERVAL_MS) > 0 &&
            !pass_some(relay))
            return;
        if (relay->command_has_exited)
            deadline = MIN(deadline, time_monotonic() + LINGER_TIME);
    }
    int left = 0;
    ioctl(relay->from, FIONREAD, &left);
    for (size_t size = 1; left > 0 && size; left -= (int)size)
        size = pass_some(relay);
}

static void *run_relay(void *context)
{
    struct relay *relay = context;
    pass_all(relay);
    close(relay->from);
    relay->is_done = true;
    kill(getpid(), SIGCHLD);
    return NULL;
}

bool relay_start(struct relay *relay, int from, int to, struct error *err)
{
    relay->from = from;
    relay->to = to;
    const int failure = pthread_create(&relay->thread, NULL, run_relay, relay);
    return !failure || error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

static bool join_within(pthread_t thread, int64_t patience)
{
    const int64_t deadline = time_now() + patience;
    return pthread_timedjoin_np(thread, NULL,
                                &(struct timespec){deadline / SECOND, deadline % SECOND}) == 0;
}

static void only_interrupt(int number)
{
}

void relay_stop(struct relay *relay)
{
    for (int64_t patience = STUCK_AFTER; !join_within(relay->thread, patience);
         patience = INTERRUPT_EVERY) {
        relay->is_given_up = true;
        sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
        pthread_kill(relay->thread, SIGRTMIN);
    }
    rank_filer_finish(&relay->filer);
    rank_filer_release(&relay->filer);
}
