/* It reads the log of changes rather than listen for notifications, since that cannot miss any
 * while its connection is down. */
#include "store/write/other_servers.h"

#include <pthread.h>
#include <stdlib.h>

#include "store/query/change_log.h"
#include "store/write/rechecks.h"

#define LOOK_EVERY (100 * MILLISECOND)

struct siblings {
    struct writer *writer;
    pthread_t thread;
    int64_t last_change;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t stopped;
    struct db *db;
    bool is_stopping;
};

/* If the database is out of reach, the writer is made to find that out, and to go on trying. */
static void look(struct siblings *siblings)
{
    struct news news = {0};
    struct error err;
    int64_t due;
    const bool ok = db_begin(siblings->db, &err) &&
                    changes_read_news(siblings->db, &siblings->last_change, &news, &err) &&
                    reviews_next_due(siblings->db, &due, &err);
    db_rollback(siblings->db);
    writer_hear(siblings->writer, &news, ok ? due : 0);
}

static void *run(void *context)
{
    struct siblings *siblings = context;
    pthread_mutex_lock(&siblings->mutex);
    while (!siblings->is_stopping) {
        look(siblings);
        const int64_t until = time_monotonic() + LOOK_EVERY;
        time_wait_until(&siblings->stopped, &siblings->mutex, until);
    }
    pthread_mutex_unlock(&siblings->mutex);
    return NULL;
}

static bool start_thread(struct siblings *siblings, struct error *err)
{
    const int failure = pthread_create(&siblings->thread, NULL, run, siblings);
    return !failure || error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

bool siblings_start(struct siblings **started, const char *location, struct writer *writer,
                    struct error *err)
{
    struct siblings *siblings = heap_alloc(sizeof *siblings);
    *siblings = (struct siblings){writer, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .stopped = PTHREAD_COND_INITIALIZER};
    if (db_open_reader(&siblings->db, location, 0, err) &&
        changes_latest(siblings->db, &siblings->last_change, err) && start_thread(siblings, err)) {
        *started = siblings;
        return true;
    }
    db_close(siblings->db);
    free(siblings);
    return false;
}

void siblings_stop(struct siblings *siblings)
{
    pthread_mutex_lock(&siblings->mutex);
    siblings->is_stopping = true;
    pthread_cond_signal(&siblings->stopped);
    pthread_mutex_unlock(&siblings->mutex);
    pthread_join(siblings->thread, NULL);
    db_close(siblings->db);
    free(siblings);
}

void siblings_claim(struct siblings *siblings, const char *work, bool *is_ours)
{
    struct error ignored;
    bool taken;
    pthread_mutex_lock(&siblings->mutex);
    if (db_claim(siblings->db, work, &taken, &ignored))
        *is_ours = taken;
    pthread_mutex_unlock(&siblings->mutex);
}
