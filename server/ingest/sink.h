/* Where events go: into our own store, or to another runledger. Either way they go in batches, in
 * order, and none becomes durable before the one ahead of it. */
#pragma once

#include <stdatomic.h>

#include "api/events/decoder.h"
#include "api/http/http.h"
#include "store/chunks/log_piece.h"
#include "store/store.h"

struct sink;

struct sink_type {
    bool (*add)(struct sink *sink, const struct frame *frame, struct error *err);
    bool (*add_log_text)(struct sink *sink, const struct report *log, int64_t offset,
                         const struct log_text *text, struct error *err);
    bool (*flush)(struct sink *sink, struct error *err);
    bool (*end_cluster)(struct sink *sink, const char *cluster, struct error *err);
    bool (*get)(struct sink *sink, const char *path, const struct pair *parameters, size_t count,
                struct buffer *body, struct error *err);
    void (*close)(struct sink *sink);
};

struct sink {
    const struct sink_type *type;

    /* Set these before adding events. They are borrowed only while sink_add() runs. */
    struct sender sender;
    const char *source; /* names the events' file in messages */

    const char *feed;    /* the id of the one that fills it as Ray writes; NULL for an import */
    bool drops_log_text; /* --logs none: a log is read only for Ray Train's reports */

    int64_t accepted, rejected, unparsed, expired;
    struct map clusters; /* that accepted events went to */
    int64_t lost_after;  /* the receiver's; a server tells it in its first reply */
    struct arena arena;
};

/* `is_bulk` is as for a loader. */
struct sink *sink_to_store(struct store *store, bool is_bulk);

struct options;

/* To the runledger that --server names. `give_up` is as for a client. */
bool sink_to_server(struct sink **sink, const struct options *options, const atomic_bool *give_up,
                    struct error *err);
void sink_close(struct sink *sink);

/* A bad event is logged and counted, and is no failure. One that names no cluster, when the sender
 * names none either, is ERROR_INVALID. After any other error, what was not flushed is dropped. */
static inline bool sink_add(struct sink *sink, const struct frame *frame, struct error *err)
{
    return sink->type->add(sink, frame, err);
}

/* As batch_add_log_text(), with an offset that is not LOG_AT_END. It borrows nothing afterwards.
 * Secrets are masked before the text leaves this process. */
static inline bool sink_add_log_text(struct sink *sink, const struct report *log, int64_t offset,
                                     const struct log_text *text, struct error *err)
{
    return sink->type->add_log_text(sink, log, offset, text, err);
}

/* Returns once all that was added is durable. */
static inline bool sink_flush(struct sink *sink, struct error *err)
{
    return sink->type->flush(sink, err);
}

static inline bool sink_end_cluster(struct sink *sink, const char *cluster, struct error *err)
{
    return sink->type->end_cluster(sink, cluster, err);
}

/* Adds each line of JSON in `events`. */
bool sink_add_lines(struct sink *sink, const struct buffer *events, struct error *err);

/* Starts an event of one of our own types. The caller adds members, and then ends it. */
struct jw event_begin(struct buffer *events, const char *type, const char *cluster, int64_t time);
void event_end(struct jw *event);

/* Every record at a route of /api/v1 that lists them, whose fields have the given values. A filter
 * whose value is NULL is left out. */
bool sink_select(struct sink *sink, const char *path, const struct pair *filters, size_t count,
                 json_t **records, struct error *err);

static inline bool sink_list(struct sink *sink, const char *path, const char *field,
                             const char *value, json_t **records, struct error *err)
{
    return sink_select(sink, path, &(struct pair){field, value}, 1, records, err);
}

/* A value as a filter takes it, in which a comma would start another. NULL stays NULL. */
const char *filter_value(const char *text, struct arena *arena);

/* For the two types. */
void sink_note_rejection(struct sink *sink, const char *source, int64_t line, const char *why);
void sink_note_cluster(struct sink *sink, const char *cluster);
bool sink_lacks_cluster(struct error *err);
