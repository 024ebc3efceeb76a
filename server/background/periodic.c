#include "server/background/periodic.h"

#include "store/base/timestamp.h"

static void *run(void *context)
{
    struct periodic *periodic = context;
    for (bool is_ours = periodic->is_on_every_server; !periodic->stop;) {
        if (!periodic->is_on_every_server)
            store_claim(periodic->store, periodic->name, &is_ours);
        if (is_ours)
            periodic->work(periodic);
        const int64_t until = time_monotonic() + periodic->interval;
        sem_clockwait(&periodic->wake, CLOCK_MONOTONIC,
                      &(struct timespec){until / SECOND, until % SECOND});
        while (sem_trywait(&periodic->wake) == 0)
            continue; /* one round answers them all */
    }
    return NULL;
}

bool periodic_start(struct periodic *periodic, struct store *store, struct error *err)
{
    periodic->store = store;
    sem_init(&periodic->wake, 0, 0);
    const int failure = pthread_create(&periodic->thread, NULL, run, periodic);
    if (failure)
        periodic->store = NULL;
    return !failure || error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

void periodic_stop(struct periodic *periodic)
{
    if (!periodic->store)
        return;
    periodic->stop = true;
    sem_post(&periodic->wake);
    pthread_join(periodic->thread, NULL);
    sem_destroy(&periodic->wake);
}
