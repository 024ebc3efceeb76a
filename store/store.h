/* An open database: one thread that writes, and a connection for each reader. */
#pragma once

#include "store/base/histogram.h"
#include "store/disk_use.h"
#include "store/news.h"
#include "store/txn.h"

struct store;

struct store_options {
    const char *location;
    bool read_only;         /* takes no lock, so it works beside a running server */
    int64_t grace;          /* between learning of evidence and drawing a conclusion from it */
    int64_t lost_after;     /* of silence, before a cluster is ENDED or LOST; 0: never */
    int64_t (*clock)(void); /* NULL: the real one */
    int64_t query_timeout;  /* for each snapshot; 0: none */
};

bool store_open(struct store **store, const struct store_options *options, struct error *err);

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

/* Runs on the writer's thread. It may refuse (ERROR_INVALID, ERROR_NOT_FOUND, ERROR_CONFLICT),
 * which undoes nothing that it has reported. Any other error undoes all that is committed with it.
 * After some such errors it is run again, so it must leave its input as it found it. */
typedef bool write_function(void *context, struct txn *txn, struct error *err);

struct write {
    write_function *apply;
    void (*done)(void *context); /* on the writer's thread, once it is durable or has failed */
    void *context;
    struct error error;   /* ERROR_NONE if it is durable */
    bool is_unrepeatable; /* uses up its input, so a failure of its group is final */

    /* The writer's own. */
    struct write *next;
    bool was_applied, has_more;
};

/* Returns at once. Writes that wait together are committed together, in order. */
void store_submit(struct store *store, struct write *write);

/* Submits, and waits until it is durable. */
bool store_write(struct store *store, write_function *apply, void *context, struct error *err);

/* Draws every conclusion in the cluster that is still waiting for its grace. */
bool store_conclude_now(struct store *store, const char *cluster, struct error *err);

/* Fails from when a commit does until writing works again, which is tried every second. */
bool store_check_health(struct store *store, struct error *err);

/* Calls `tell`, on any thread, after any server's commit that changed a status. NULL stops that. */
void store_watch(struct store *store, void (*tell)(void *context, const struct news *news),
                 void *context);

/* Since the store was opened. */
struct write_figures {
    int64_t accepted, rejected, expired; /* events */
    int64_t failed_commits;
    int64_t waiting; /* writes, now */
    struct histogram commit_times;
};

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
