#include "store/store.h"

#include <pthread.h>
#include <stdlib.h>

#include "store/base/timestamp.h"
#include "store/db/db.h"
#include "store/rows/columns.h"
#include "store/write/other_servers.h"

enum { MAX_IDLE_READERS = 16 };

struct store {
    struct store_options options;
    struct writer *writer;               /* NULL if read-only */
    struct other_servers *other_servers; /* NULL unless it also is shared */

    pthread_mutex_t mutex; /* guards the idle readers */
    struct db *idle[MAX_IDLE_READERS];
    size_t idle_count;
};

static bool start_writing(struct store *store, struct error *err)
{
    return writer_start(&store->writer, &store->options, err) &&
           (!store_is_shared(store) ||
            other_servers_start(&store->other_servers, store->options.location, store->writer,
                                err));
}

bool store_open(struct store **opened, const struct store_options *options, struct error *err)
{
    struct store *store = heap_alloc(sizeof *store);
    *store = (struct store){*options, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (!options->clock)
        store->options.clock = time_now;

    if (!start_writing(store, err) ||
        !db_open_reader(&store->idle[0], options->location, options->query_timeout, err)) {
        store_close(store);
        return false;
    }
    store->idle_count = 1;
    *opened = store;
    return true;
}

struct store *store_of_reader(struct db *db, const char *location)
{
    struct store *store = heap_alloc(sizeof *store);
    *store = (struct store){{location, .clock = time_now},
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .idle = {db},
                            .idle_count = 1};
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    /* The writer goes last: only then can it move the log into the database and delete it. */
    while (store->idle_count)
        db_close(store->idle[--store->idle_count]);
    if (store->other_servers)
        other_servers_stop(store->other_servers);
    if (store->writer)
        writer_stop(store->writer);
    free(store);
}

size_t store_schema_version(void)
{
    return db_latest_version();
}

int64_t store_now(const struct store *store)
{
    return store->options.clock();
}

int64_t store_lost_after(const struct store *store)
{
    return store->options.lost_after;
}

bool store_is_shared(const struct store *store)
{
    return db_is_shared(store->options.location);
}

void store_claim(struct store *store, const char *work, bool *is_ours)
{
    if (store->other_servers)
        other_servers_claim(store->other_servers, work, is_ours);
    else
        *is_ours = true;
}

void store_prepare_batch(struct batch *batch)
{
    columns_prepare(batch);
}

void store_submit(struct store *store, struct write *write)
{
    writer_submit(store->writer, write);
}

bool store_write(struct store *store, write_function *apply, void *context, struct error *err)
{
    return writer_write(store->writer, apply, context, err);
}

bool store_conclude_now(struct store *store, const char *cluster, struct error *err)
{
    return writer_conclude_now(store->writer, cluster, err);
}

bool store_check_health(struct store *store, struct error *err)
{
    return writer_check_health(store->writer, err);
}

void store_watch(struct store *store, void (*tell)(void *, const struct change_mask *),
                 void *context)
{
    writer_watch(store->writer, tell, context);
}

void store_read_figures(struct store *store, struct store_figures *figures)
{
    figures->writes = writer_figures(store->writer);
    figures->disk = db_disk_use(store->options.location);
}

bool snapshot_take(struct snapshot *snapshot, struct store *store, struct error *err)
{
    /* The most recently used connection has the warmest cache. */
    pthread_mutex_lock(&store->mutex);
    *snapshot =
        (struct snapshot){store->idle_count ? store->idle[--store->idle_count] : NULL, store};
    pthread_mutex_unlock(&store->mutex);
    return (snapshot->db || db_open_reader(&snapshot->db, store->options.location,
                                           store->options.query_timeout, err)) &&
           db_begin(snapshot->db, err);
}

void snapshot_release(struct snapshot *snapshot)
{
    struct store *store = snapshot->store;
    if (!snapshot->db)
        return;
    db_rollback(snapshot->db);
    db_set_team(snapshot->db, NULL);
    pthread_mutex_lock(&store->mutex);
    const bool kept = store->idle_count < MAX_IDLE_READERS;
    if (kept)
        store->idle[store->idle_count++] = snapshot->db;
    pthread_mutex_unlock(&store->mutex);
    if (!kept)
        db_close(snapshot->db);
    snapshot->db = NULL;
}
