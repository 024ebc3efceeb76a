#include "server/ingest/loader.h"

#include <pthread.h>
#include <stdlib.h>

#include "store/base/timestamp.h"

/* Some files cost the decoder more, and others the writer. A queue keeps both at work. */
enum { BULK_QUEUE_SIZE = 8 };

/* Each commit writes every index page that it touched, and random ids touch a page each. */
#define BULK_TRANSACTION (20 * SECOND)

struct loader {
    struct store *store;
    bool is_bulk;
    struct write write;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t changed;
    struct batch queue[BULK_QUEUE_SIZE]; /* the first is the one being written */
    size_t count;
    bool is_writing, is_flushing;
    struct error failure;
    int64_t expired;
};

static void drop_first(struct loader *loader)
{
    loader->expired += loader->queue[0].expired;
    batch_release(&loader->queue[0]);
    memmove(loader->queue, loader->queue + 1, --loader->count * sizeof *loader->queue);
    pthread_cond_broadcast(&loader->changed);
}

/* Moves on to the next batch, unless it is time to commit. */
static bool await_next(struct loader *loader, int64_t deadline)
{
    pthread_mutex_lock(&loader->mutex);
    while (loader->count == 1 && !loader->is_flushing && time_monotonic() < deadline)
        time_wait_until(&loader->changed, &loader->mutex, deadline);
    const bool goes_on = loader->count > 1 && time_monotonic() < deadline;
    if (goes_on)
        drop_first(loader);
    pthread_mutex_unlock(&loader->mutex);
    return goes_on;
}

static bool apply_one(void *loader, struct txn *txn, struct error *err)
{
    return txn_report_batch(txn, ((struct loader *)loader)->queue, err);
}

static bool apply_many(void *loader, struct txn *txn, struct error *err)
{
    const int64_t deadline = time_monotonic() + BULK_TRANSACTION;
    if (!txn_expect_bulk(txn, err))
        return false;
    do {
        if (!apply_one(loader, txn, err) || !txn_let_go(txn, err))
            return false;
    } while (await_next(loader, deadline));
    return true;
}

static void note_end(void *context);

static void start_writing(struct loader *loader)
{
    loader->is_writing = true;
    loader->write = (struct write){loader->is_bulk ? apply_many : apply_one, note_end, loader,
                                   .is_unrepeatable = loader->is_bulk};
    store_submit(loader->store, &loader->write);
}

static void note_end(void *context)
{
    struct loader *loader = context;
    pthread_mutex_lock(&loader->mutex);
    loader->failure = loader->write.error;
    loader->is_writing = false;
    do
        drop_first(loader);
    while (loader->count && loader->failure.kind);
    if (loader->count)
        start_writing(loader);
    pthread_mutex_unlock(&loader->mutex);
}

/* Reports a failure once, so that the caller can start afresh. */
static bool await_at_most(struct loader *loader, size_t count, struct error *err)
{
    while (loader->count > count)
        pthread_cond_wait(&loader->changed, &loader->mutex);
    *err = loader->failure;
    loader->failure.kind = ERROR_NONE;
    return err->kind == ERROR_NONE;
}

bool loader_add(struct loader *loader, struct batch *batch, struct error *err)
{
    store_prepare_batch(batch);
    pthread_mutex_lock(&loader->mutex);
    const bool ok = await_at_most(loader, loader->is_bulk ? BULK_QUEUE_SIZE - 1 : 0, err);
    if (ok && (batch->count || batch->piece_count || batch->point_piece_count)) {
        loader->queue[loader->count++] = *batch;
        *batch = (struct batch){0};
        pthread_cond_broadcast(&loader->changed);
        if (!loader->is_writing)
            start_writing(loader);
    }
    pthread_mutex_unlock(&loader->mutex);
    batch_release(batch);
    return ok;
}

bool loader_flush(struct loader *loader, int64_t *expired, struct error *err)
{
    pthread_mutex_lock(&loader->mutex);
    loader->is_flushing = true;
    pthread_cond_broadcast(&loader->changed);
    const bool ok = await_at_most(loader, 0, err);
    loader->is_flushing = false;
    *expired += loader->expired;
    loader->expired = 0;
    pthread_mutex_unlock(&loader->mutex);
    return ok;
}

struct loader *loader_new(struct store *store, bool is_bulk)
{
    struct loader *loader = heap_alloc(sizeof *loader);
    *loader = (struct loader){store, is_bulk, .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    return loader;
}

void loader_free(struct loader *loader)
{
    loader_flush(loader, &(int64_t){0}, &(struct error){0});
    free(loader);
}
