/* The thread that owns the writing connection. Outside the store, use it through store.h. */
#pragma once

#include "store/base/histogram.h"
#include "store/model/change_mask.h"
#include "store/write/scrub.h"
#include "store/write/txn.h"

struct store_options {
    const char *location;
    int64_t grace;            /* between learning of evidence and drawing a conclusion from it */
    int64_t lost_after;       /* of silence, before a cluster is ENDED or LOST; 0: never */
    int64_t stall_after;      /* without progress, before a run is stalled; 0: never */
    int64_t (*clock)(void);   /* NULL: the real one */
    int64_t query_timeout;    /* for each snapshot; 0: none */
    int64_t max_log;          /* bytes of text that one log keeps; 0: all */
    struct scrubber scrubber; /* for a database of release 0.1.0; used only while opening */
};

/* Runs on the writer's thread. It may refuse (ERROR_INVALID, ERROR_NOT_FOUND, ERROR_FORBIDDEN,
 * ERROR_CONFLICT, ERROR_DAMAGED), which undoes nothing that it has reported. Any other error undoes
 * all that is committed with it. After some such errors it is run again, so it must leave its input
 * as it found it. */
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

/* Since the store was opened. */
struct write_figures {
    int64_t accepted, rejected, expired; /* events */
    int64_t failed_commits;
    int64_t waiting; /* writes, now */
    struct histogram commit_times;
};

struct writer;

bool writer_start(struct writer **writer, const struct store_options *options, struct error *err);
void writer_stop(struct writer *writer);

void writer_submit(struct writer *writer, struct write *write);
bool writer_write(struct writer *writer, write_function *apply, void *context, struct error *err);
bool writer_conclude_now(struct writer *writer, const char *cluster, struct error *err);
bool writer_check_health(struct writer *writer, struct error *err);
void writer_watch(struct writer *writer, void (*tell)(void *, const struct change_mask *),
                  void *context);
struct write_figures writer_figures(struct writer *writer);

/* Of other servers' commits: what they changed, and when the next recheck is due. */
void writer_hear(struct writer *writer, const struct change_mask *changed, int64_t next_recheck);
