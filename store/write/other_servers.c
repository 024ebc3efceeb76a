/* It reads the log of changes rather than listen for notifications, since that cannot miss any
 * while its connection is down. */
#include "store/write/other_servers.h"

#include <pthread.h>
#include <stdlib.h>

#include "store/query/change_log.h"
#include "store/write/rechecks.h"

#define LOOK_EVERY (100 * MILLISECOND)

struct other_servers {
    struct writer *writer;
    pthread_t thread;
    int64_t last_change;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t stopped;
    struct db *db;
    bool is_stopping;
};

/* If the database is out of reach, the writer is made to find that out, and to go on trying. */
static void look(struct other_servers *other_servers)
{
    struct change_mask changed = {0};
    struct error err;
    int64_t due;
    const bool ok =
        db_begin(other_servers->db, &err) &&
        changes_read_mask(other_servers->db, &other_servers->last_change, &changed, &err) &&
        rechecks_next_due(other_servers->db, &due, &err);
    db_rollback(other_servers->db);
    writer_hear(other_servers->writer, &changed, ok ? due : 0);
}

static void *run(void *context)
{
    struct other_servers *other_servers = context;
    pthread_mutex_lock(&other_servers->mutex);
    while (!other_servers->is_stopping) {
        look(other_servers);
        const int64_t until = time_monotonic() + LOOK_EVERY;
        time_wait_until(&other_servers->stopped, &other_servers->mutex, until);
    }
    pthread_mutex_unlock(&other_servers->mutex);
    return NULL;
}

static bool start_thread(struct other_servers *other_servers, struct error *err)
{
    const int failure = pthread_create(&other_servers->thread, NULL, run, other_servers);
    return !failure || error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

bool other_servers_start(struct other_servers **started, const char *location,
                         struct writer *writer, struct error *err)
{
    struct other_servers *other_servers = heap_alloc(sizeof *other_servers);
    *other_servers = (struct other_servers){writer, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                            .stopped = PTHREAD_COND_INITIALIZER};
    if (db_open_reader(&other_servers->db, location, 0, err) &&
        changes_latest(other_servers->db, &other_servers->last_change, err) &&
        start_thread(other_servers, err)) {
        *started = other_servers;
        return true;
    }
    db_close(other_servers->db);
    free(other_servers);
    return false;
}

void other_servers_stop(struct other_servers *other_servers)
{
    pthread_mutex_lock(&other_servers->mutex);
    other_servers->is_stopping = true;
    pthread_cond_signal(&other_servers->stopped);
    pthread_mutex_unlock(&other_servers->mutex);
    pthread_join(other_servers->thread, NULL);
    db_close(other_servers->db);
    free(other_servers);
}

void other_servers_claim(struct other_servers *other_servers, const char *work, bool *is_ours)
{
    struct error ignored;
    bool taken;
    pthread_mutex_lock(&other_servers->mutex);
    if (db_claim(other_servers->db, work, &taken, &ignored))
        *is_ours = taken;
    pthread_mutex_unlock(&other_servers->mutex);
}
