/* An open database: one thread that writes, and a connection for each reader. */
#pragma once

#include "store/db/disk_use.h"
#include "store/write/writer.h"

struct store;

bool store_open(struct store **store, const struct store_options *options, struct error *err);

/* One that only reads. It takes over the connection. */
struct store *store_of_reader(struct db *db, const char *location);

/* Commits what was submitted first. No snapshot may be open. */
void store_close(struct store *store);

size_t store_schema_version(void);
int64_t store_now(const struct store *store);
int64_t store_lost_after(const struct store *store);

/* Whether other servers may be writing to it too. */
bool store_is_shared(const struct store *store);

/* Finds out whether this server is the one to do the work of that name. Once it is, it stays so
 * until it stops or loses the database. While that is out of reach, `is_ours` is left as it was. */
void store_claim(struct store *store, const char *work, bool *is_ours);

/* Does on the caller's thread what the batch would cost the writer, as far as that can be. */
void store_prepare_batch(struct batch *batch);

/* Returns at once. Writes that wait together are committed together, in order. */
void store_submit(struct store *store, struct write *write);

/* Submits, and waits until it is durable. */
bool store_write(struct store *store, write_function *apply, void *context, struct error *err);

/* Draws every conclusion in the cluster that is still waiting for its grace. */
bool store_conclude_now(struct store *store, const char *cluster, struct error *err);

/* Fails from when a commit does until writing works again, which is tried every second. */
bool store_check_health(struct store *store, struct error *err);

/* Calls `tell`, on any thread, after any server's commit that changed a status. NULL stops that. */
void store_watch(struct store *store,
                 void (*tell)(void *context, const struct change_mask *changed), void *context);

struct store_figures {
    struct write_figures writes;
    struct disk_use disk;
};

void store_read_figures(struct store *store, struct store_figures *figures);

/* A consistent view for queries, on a read-only connection. Keep it briefly: the write-ahead log
 * cannot be recycled while one is open. */
struct snapshot {
    struct db *db;
    struct store *store;
};

bool snapshot_take(struct snapshot *snapshot, struct store *store, struct error *err);
void snapshot_release(struct snapshot *snapshot);
