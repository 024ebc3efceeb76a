#include "store/write/writer.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "store/base/log.h"
#include "store/write/outages.h"
#include "store/write/txn_private.h"
#include "store/write/upgrade.h"

enum { MAX_RETRIES = 3 };

struct writer {
    struct db *db;
    int64_t (*clock)(void);
    struct recheck_times times;
    int64_t max_log;
    bool owes_restart;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t has_work;
    int64_t next_recheck;
    struct write *first, *last;
    struct error last_failure;
    bool stopping;
    struct write_figures figures;
    void (*tell)(void *context, const struct change_mask *changed);
    void *watcher;
};

static bool is_refusal(const struct error *err)
{
    return err->kind == ERROR_INVALID || err->kind == ERROR_NOT_FOUND ||
           err->kind == ERROR_FORBIDDEN || err->kind == ERROR_CONFLICT ||
           err->kind == ERROR_DAMAGED;
}

static bool apply_one(struct write *write, struct txn *txn, struct error *err)
{
    txn->is_retry = write->was_applied;
    txn->has_more = false;
    const bool ok = write->apply(write->context, txn, &write->error);
    txn_act_for(txn, NULL);
    if (ok)
        write->error.kind = ERROR_NONE; /* it may have met an error, and passed over it */
    write->was_applied = true;
    write->has_more = ok && txn->has_more;
    if (ok || is_refusal(&write->error))
        return true;
    *err = write->error;
    return false;
}

/* Feeds could reach no server while none was here, so that time is not silence. */
static bool begin(struct writer *writer, struct txn *txn, struct error *err)
{
    if (!txn_begin(txn, writer->db, writer->times, err))
        return false;
    /* Only now, since another server may have had its turn. */
    txn->set.now = txn->times.now = writer->clock();
    txn->max_log = writer->max_log;
    const enum arrival arrival = db_take_arrival(writer->db);
    if (arrival != STAYED)
        writer->times.listening_since = txn->times.listening_since = txn->times.now;
    writer->owes_restart |= arrival == ARRIVED_ALONE;
    return !writer->owes_restart || (rechecks_restart(writer->db, &txn->times, err) &&
                                     outages_note(&txn->set, txn->times.now, err));
}

static bool commit_group(struct writer *writer, struct write *group, struct error *err)
{
    const int64_t started = time_monotonic();
    SCOPED(txn) txn = {0};
    int64_t next_recheck;
    if (!begin(writer, &txn, err))
        return false;
    for (struct write *write = group; write; write = write->next)
        if (!apply_one(write, &txn, err))
            return false;
    if ((!group && writer->last_failure.kind && !db_probe(writer->db, err)) ||
        !txn_commit(&txn, &next_recheck, err))
        return false;
    writer->times = txn.times;
    writer->owes_restart = false;

    pthread_mutex_lock(&writer->mutex);
    writer->next_recheck = next_recheck;
    histogram_add(&writer->figures.commit_times, time_monotonic() - started);
    writer->figures.accepted += txn.accepted;
    writer->figures.rejected += txn.rejected;
    writer->figures.expired += txn.expired;
    if (writer->tell && txn.changed.kinds)
        writer->tell(writer->watcher, &txn.changed);
    pthread_mutex_unlock(&writer->mutex);
    return true;
}

static void note_outcome(struct writer *writer, const struct error *failure)
{
    if (failure->kind && failure->kind != writer->last_failure.kind)
        log_error("cannot write: %s", failure->message);
    else if (!failure->kind && writer->last_failure.kind)
        log_info("writing again");
    pthread_mutex_lock(&writer->mutex);
    writer->last_failure = *failure;
    if (failure->kind) {
        writer->figures.failed_commits++;
        writer->next_recheck = writer->clock() + SECOND;
    }
    pthread_mutex_unlock(&writer->mutex);
}

static void answer(struct writer *writer, struct write *group, const struct error *failure)
{
    note_outcome(writer, failure);
    while (group) {
        struct write *write = group;
        group = write->next; /* `done` may free it */
        if (failure->kind)
            write->error = *failure;
        if (write->has_more && !failure->kind)
            writer_submit(writer, write);
        else
            write->done(write->context);
    }
}

static bool is_repeatable(const struct write *group)
{
    while (group && !group->is_unrepeatable)
        group = group->next;
    return !group;
}

static void serve_group(struct writer *writer, struct write *group)
{
    struct error failure = {0};
    if (commit_group(writer, group, &failure))
        failure.kind = ERROR_NONE;
    if (!failure.kind || !db_recover(writer->db, &failure) || !is_repeatable(group)) {
        answer(writer, group, &failure);
        return;
    }
    /* One by one, so that a write that fits on the disk, or frees some, fails with no other. */
    do {
        struct write *write = group;
        if (write) {
            group = write->next;
            write->next = NULL;
        }
        bool ok = commit_group(writer, write, &failure);
        for (int i = 1; !ok && i < MAX_RETRIES && failure.kind != ERROR_FULL &&
                        db_recover(writer->db, &failure);
             i++)
            ok = commit_group(writer, write, &failure);
        answer(writer, write, ok ? &(struct error){0} : &failure);
    } while (group);
}

/* Waits for writes, or for a recheck to fall due. False when it is time to stop. */
static bool await_group(struct writer *writer, struct write **group)
{
    pthread_mutex_lock(&writer->mutex);
    for (int64_t wait; !writer->first && !writer->stopping &&
                       (wait = writer->next_recheck - writer->clock()) > 0;) {
        const int64_t until = time_monotonic() + MIN(wait, MINUTE);
        time_wait_until(&writer->has_work, &writer->mutex, until);
    }
    *group = writer->first;
    writer->first = NULL;
    writer->figures.waiting = 0;
    const bool goes_on = *group || !writer->stopping;
    pthread_mutex_unlock(&writer->mutex);
    return goes_on;
}

static void *run(void *context)
{
    for (struct write *group; await_group(context, &group);)
        serve_group(context, group);
    return NULL;
}

/* A full disk is no reason not to serve, since pruning is the way out. */
static bool set_up(struct writer *writer, const struct scrubber *scrubber, struct error *err)
{
    return upgrade_database(writer->db, scrubber, err) &&
           (commit_group(writer, NULL, err) || err->kind == ERROR_FULL);
}

static bool start_thread(struct writer *writer, struct error *err)
{
    const int failure = pthread_create(&writer->thread, NULL, run, writer);
    return !failure || error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

bool writer_start(struct writer **started, const struct store_options *options, struct error *err)
{
    const int64_t now = options->clock();
    struct db *db;
    if (!db_open_writer(&db, options->location, err))
        return false;
    struct writer *writer = heap_alloc(sizeof *writer);
    *writer = (struct writer){db,
                              options->clock,
                              {now, now, options->grace, options->lost_after, options->stall_after},
                              options->max_log,
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .has_work = PTHREAD_COND_INITIALIZER};
    if (set_up(writer, &options->scrubber, err) && start_thread(writer, err)) {
        *started = writer;
        return true;
    }
    SCOPED(arena) arena = {0};
    db_close(db);
    free(writer);
    return error_wrap(err, "database %s: ", db_name(options->location, &arena));
}

void writer_stop(struct writer *writer)
{
    pthread_mutex_lock(&writer->mutex);
    writer->stopping = true;
    pthread_cond_signal(&writer->has_work);
    pthread_mutex_unlock(&writer->mutex);
    pthread_join(writer->thread, NULL);
    db_close(writer->db);
    free(writer);
}

void writer_submit(struct writer *writer, struct write *write)
{
    write->next = NULL;
    write->was_applied = false;
    pthread_mutex_lock(&writer->mutex);
    *(writer->first ? &writer->last->next : &writer->first) = write;
    writer->last = write;
    writer->figures.waiting++;
    pthread_cond_signal(&writer->has_work);
    pthread_mutex_unlock(&writer->mutex);
}

struct blocked_caller {
    write_function *apply;
    void *context;
    sem_t done;
};

static bool apply_for_waiter(void *context, struct txn *txn, struct error *err)
{
    const struct blocked_caller *waiter = context;
    return waiter->apply(waiter->context, txn, err);
}

static void wake_waiter(void *context)
{
    sem_post(&((struct blocked_caller *)context)->done);
}

bool writer_write(struct writer *writer, write_function *apply, void *context, struct error *err)
{
    struct blocked_caller waiter = {apply, context};
    struct write write = {apply_for_waiter, wake_waiter, &waiter};
    sem_init(&waiter.done, 0, 0);
    writer_submit(writer, &write);
    while (sem_wait(&waiter.done) != 0)
        continue; /* a signal */
    sem_destroy(&waiter.done);
    if (write.error.kind != ERROR_NONE)
        *err = write.error;
    return write.error.kind == ERROR_NONE;
}

static bool stop_waiting(void *cluster, struct txn *txn, struct error *err)
{
    return txn_stop_waiting(txn, cluster, err);
}

/* Each commit holds a bounded number of rechecks. */
static bool await_due_rechecks(void *context, struct txn *txn, struct error *err)
{
    int64_t due;
    if (!rechecks_next_due(txn->set.db, &due, err))
        return false;
    if (due <= txn_now(txn))
        txn_continue_later(txn);
    return true;
}

bool writer_conclude_now(struct writer *writer, const char *cluster, struct error *err)
{
    return writer_write(writer, stop_waiting, (void *)cluster, err) &&
           writer_write(writer, await_due_rechecks, NULL, err);
}

bool writer_check_health(struct writer *writer, struct error *err)
{
    pthread_mutex_lock(&writer->mutex);
    const bool healthy =
        writer->last_failure.kind == ERROR_NONE ||
        error_set(err, ERROR_BUSY, "the last write failed: %.900s", writer->last_failure.message);
    pthread_mutex_unlock(&writer->mutex);
    return healthy;
}

void writer_watch(struct writer *writer, void (*tell)(void *, const struct change_mask *),
                  void *context)
{
    pthread_mutex_lock(&writer->mutex);
    writer->tell = tell;
    writer->watcher = context;
    pthread_mutex_unlock(&writer->mutex);
}

struct write_figures writer_figures(struct writer *writer)
{
    pthread_mutex_lock(&writer->mutex);
    const struct write_figures figures = writer->figures;
    pthread_mutex_unlock(&writer->mutex);
    return figures;
}

void writer_hear(struct writer *writer, const struct change_mask *changed, int64_t next_recheck)
{
    pthread_mutex_lock(&writer->mutex);
    if (writer->tell && changed->kinds)
        writer->tell(writer->watcher, changed);
    /* After a failure it keeps its own pace. */
    if (next_recheck < writer->next_recheck && !writer->last_failure.kind) {
        writer->next_recheck = next_recheck;
        pthread_cond_signal(&writer->has_work);
    }
    pthread_mutex_unlock(&writer->mutex);
}
