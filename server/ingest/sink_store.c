/* Decodes events into batches, for our own store. */
#include <stdlib.h>

#include "server/client/local.h"
#include "server/ingest/loader.h"
#include "server/ingest/sink.h"
#include "store/model/inference.h"

enum { BATCH_BYTES = 8 << 20 };

struct store_sink {
    struct sink sink;
    struct store *store;
    struct loader *loader;
    struct decoder decoder;
    struct batch filling;
};

static bool hand_over(struct store_sink *self, struct error *err)
{
    for (const struct map_entry *cluster = self->decoder.clusters.first; cluster;
         cluster = cluster->next)
        if (cluster->value)
            sink_note_cluster(&self->sink, cluster->key);
    decoder_use_batch(&self->decoder, &self->filling);
    return loader_add(self->loader, &self->filling, err);
}

static bool add(struct sink *sink, const struct frame *frame, struct error *err)
{
    struct store_sink *self = (struct store_sink *)sink;
    self->decoder.sender = sink->sender;
    if (!self->filling.count)
        self->decoder.now = store_now(self->store);
    const enum outcome outcome = decoder_add(&self->decoder, frame, err);
    if (outcome == EVENT_NO_CLUSTER)
        return sink_lacks_cluster(err);
    if (outcome == EVENT_REJECTED)
        sink_note_rejection(sink, sink->source, frame->line, err->message);
    sink->accepted += outcome != EVENT_REJECTED;
    sink->unparsed += outcome == EVENT_UNKNOWN;
    return self->filling.arena.size < BATCH_BYTES || hand_over(self, err);
}

static bool add_log_text(struct sink *sink, const struct report *log, int64_t offset,
                         const struct log_text *text, struct error *err)
{
    struct store_sink *self = (struct store_sink *)sink;
    struct arena *arena = &self->filling.arena;
    struct report own = report_like(log, arena);
    for (field_id i = 0; i < log->kind->field_count; i++)
        own.values[i] = value_copy(arena, log->values[i]);
    batch_add_log_text(&self->filling, own, offset, text);
    self->decoder.sender = sink->sender;
    decoder_note_log(&self->decoder, &own);
    return arena->size < BATCH_BYTES || hand_over(self, err);
}

static bool flush(struct sink *sink, struct error *err)
{
    struct store_sink *self = (struct store_sink *)sink;
    return hand_over(self, err) && loader_flush(self->loader, &sink->expired, err);
}

static bool apply_end(void *cluster, struct txn *txn, struct error *err)
{
    return txn_end_cluster(txn, cluster, "ENDED", REASON_DECLARED, err);
}

static bool end_cluster(struct sink *sink, const char *cluster, struct error *err)
{
    return store_write(((struct store_sink *)sink)->store, apply_end, (void *)cluster, err);
}

static bool get(struct sink *sink, const char *path, const struct pair *parameters, size_t count,
                struct buffer *body, struct error *err)
{
    SCOPED(client_reply) reply = {0};
    const bool ok = local_send(((struct store_sink *)sink)->store,
                               &(struct client_request){path, parameters, count}, &reply, err);
    buffer_append(body, reply.body.data, reply.body.size);
    return ok;
}

static void close_sink(struct sink *sink)
{
    struct store_sink *self = (struct store_sink *)sink;
    loader_free(self->loader);
    batch_release(&self->filling);
    decoder_release(&self->decoder);
    free(self);
}

struct sink *sink_to_store(struct store *store, bool is_bulk)
{
    static const struct sink_type type = {add, add_log_text, flush, end_cluster, get, close_sink};
    struct store_sink *self = heap_alloc(sizeof *self);
    self->sink.type = &type;
    self->sink.lost_after = store_lost_after(store);
    self->store = store;
    self->loader = loader_new(store, is_bulk);
    decoder_use_batch(&self->decoder, &self->filling);
    return &self->sink;
}
