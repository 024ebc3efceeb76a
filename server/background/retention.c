#include "server/background/retention.h"

#include <inttypes.h>

#include "store/base/log.h"
#include "store/base/timestamp.h"

static void prune_once(struct retention *retention)
{
    struct prune prune = {.stop = &retention->stop};
    struct error err;
    if (!prune_plan(&prune, retention->retain, retention->retain_tasks, store_now(retention->store),
                    &err) ||
        !store_write(retention->store, prune_write, &prune, &err))
        log_warning("cannot prune: %s", err.message);
    else if (prune_total(&prune))
        log_info("pruned %" PRId64 " record%s", prune_total(&prune),
                 prune_total(&prune) == 1 ? "" : "s");
}

static void *run(void *context)
{
    struct retention *retention = context;
    const int64_t shortest = retention->retain_tasks ? retention->retain_tasks : retention->retain;
    for (bool is_ours = false; !retention->stop;) {
        store_claim(retention->store, "retention", &is_ours);
        if (is_ours)
            prune_once(retention);
        const int64_t until = time_monotonic() + MAX(SECOND, MIN(shortest / 10, 10 * MINUTE));
        sem_clockwait(&retention->wake, CLOCK_MONOTONIC,
                      &(struct timespec){until / SECOND, until % SECOND});
    }
    return NULL;
}

bool retention_configure(struct retention *retention, const struct options *options,
                         struct error *err)
{
    *retention = (struct retention){options->retain, options->retain_tasks};
    return prune_plan(&(struct prune){0}, options->retain, options->retain_tasks, 0, err) ||
           error_wrap(err, "--retain-tasks: ");
}

bool retention_start(struct retention *retention, struct store *store, struct error *err)
{
    if (!retention->retain && !retention->retain_tasks)
        return true;
    retention->store = store;
    sem_init(&retention->wake, 0, 0);
    const int failure = pthread_create(&retention->thread, NULL, run, retention);
    if (failure)
        retention->store = NULL;
    return !failure || error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

void retention_stop(struct retention *retention)
{
    if (!retention->store)
        return;
    retention->stop = true;
    sem_post(&retention->wake);
    pthread_join(retention->thread, NULL);
    sem_destroy(&retention->wake);
}
