/* Forwards events as they are, since the server may understand more of them than we do. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/events/envelope.h"
#include "api/events/export_event.h"
#include "api/json/json.h"
#include "server/client/client.h"
#include "server/ingest/sink.h"
#include "store/base/encoding.h"
#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

/* A reply lists the errors of this many events at most. */
#define BOOKMARKS "/api/v1/bookmarks"

enum { BATCH_EVENTS = 1000, BATCH_BYTES = 1 << 20 };

/* Where an event of the body came from. */
struct place {
    int64_t body_line;
    const char *source;
    int64_t line;
};

struct upload {
    struct arena arena;
    const char *cluster, *cluster_name, *source;
    enum event_format format;
    struct buffer body;
    struct place *places;
    size_t count;
    int64_t lines;
    bool is_one_large_event;
};

struct server_sink {
    struct sink sink;
    struct client client;
    bool only_sends; /* its token may read nothing but bookmarks */
    struct upload upload;
};

static void upload_release(struct upload *upload)
{
    arena_release(&upload->arena);
    buffer_release(&upload->body);
}

static const char *keep(const char *text, struct arena *arena)
{
    return text ? arena_string(arena, text) : NULL;
}

static void take_reply(struct sink *sink, const struct upload *upload, const json_t *reply)
{
    sink->accepted += json_integer_value(json_member(reply, "accepted"));
    sink->unparsed += json_integer_value(json_member(reply, "unparsed"));
    sink->expired += json_integer_value(json_member(reply, "expired"));
    const double lost_after =
        json_number_value(json_member(reply, "lost_after_s")) * (double)SECOND;
    sink->lost_after = (int64_t)MAX(0, MIN(lost_after, (double)DURATION_MAX));
    size_t index, place = 0;
    json_t *item;
    json_array_foreach (json_member(reply, "errors"), index, item) {
        const int64_t line = json_integer_value(json_member(item, "line"));
        const char *message = json_string_value(json_member(item, "message"));
        while (place + 1 < upload->count && upload->places[place + 1].body_line <= line)
            place++;
        sink_note_rejection(sink, upload->places[place].source, upload->places[place].line,
                            message ? message : "rejected");
    }
    json_array_foreach (json_member(reply, "clusters"), index, item)
        if (json_is_string(item))
            sink_note_cluster(sink, json_string_value(item));
}

/* The server is told of an event that cannot be sent, so that its /unparsed shows the loss. */
static bool reject(struct sink *sink, int64_t line, const char *why, struct error *err)
{
    sink_note_rejection(sink, sink->source, line, why);
    SCOPED(arena) arena = {0};
    const char *reason = arena_printf(&arena, "%s (%s, line %" PRId64 ")", why, sink->source, line);
    const int64_t now = time_now();
    SCOPED(buffer) body = {0};
    struct jw event = {&body};
    jw_begin_object(&event);
    jw_string(jw_key(&event, "source_type"), "RUNLEDGER_UNPARSED");
    jw_string(jw_key(&event, "cluster"), sink->sender.cluster);
    jw_int(jw_key(&event, "timestamp_ns"), now);
    jw_begin_object(jw_key(&event, "event_data"));
    jw_string(jw_key(&event, "id"), arena_printf(&arena, "%016" PRIx64, hash_text(0, reason)));
    jw_string(jw_key(&event, "status"), "UNREADABLE");
    jw_time(jw_key(&event, "start_time"), now);
    jw_string(jw_key(&event, "reason"), reason);
    jw_end_object(&event);
    jw_end_object(&event);

    const struct client_request request = {"/api/v1/events", .content_type = TYPE_APPLICATION_JSON,
                                           .body = body.data, .body_size = body.size};
    SCOPED(client_reply) reply = {0};
    if (client_send(&((struct server_sink *)sink)->client, &request, &reply, err))
        return true;
    err->kind = ERROR_SYSTEM;
    return false;
}

static bool flush(struct sink *sink, struct error *err)
{
    struct server_sink *self = (struct server_sink *)sink;
    SCOPED(upload) upload = self->upload;
    self->upload = (struct upload){0};
    if (!upload.count)
        return true;

    const struct pair parameters[] = {{"cluster", upload.cluster},
                                      {"cluster_name", upload.cluster_name}};
    const struct client_request request = {"/api/v1/events", SLICE(parameters),
                                           upload.format == FORMAT_JSON ? "application/x-ndjson"
                                                                        : TYPE_APPLICATION_PROTOBUF,
                                           upload.body.data, upload.body.size};
    SCOPED(client_reply) reply = {0};
    if (!client_send(&self->client, &request, &reply, err)) {
        if (err->kind == ERROR_INVALID && !upload.cluster)
            return sink_lacks_cluster(err);
        /* It would be refused for ever, and hold up all that follows it. */
        if (err->kind == ERROR_TOO_LARGE && upload.is_one_large_event)
            return reject(sink, upload.places->line, keep(err->message, &upload.arena), err);
        err->kind = ERROR_SYSTEM;
        return false;
    }
    json_auto_t *json = json_parse(reply.body.data, reply.body.size, JSON_STRICT_NUMBERS, err);
    if (!json_is_integer(json_member(json, "accepted")))
        return error_set(err, ERROR_SYSTEM, "the server did not answer as runledger does");
    take_reply(sink, &upload, json);
    return true;
}

static bool is_same(const char *a, const char *b)
{
    return a && b ? text_equal(a, b) : a == b;
}

static void append(struct upload *upload, const struct sink *sink, const struct frame *frame)
{
    if (!upload->count) {
        upload->cluster = keep(sink->sender.cluster, &upload->arena);
        upload->cluster_name = keep(sink->sender.cluster_name, &upload->arena);
        upload->format = frame->format;
    }
    if (!is_same(upload->source, sink->source))
        upload->source = keep(sink->source, &upload->arena);
    ARENA_PUSH(&upload->arena, upload->places, upload->count) =
        (struct place){++upload->lines, upload->source, frame->line};

    if (frame->format == FORMAT_PROTOBUF)
        varint_put(&upload->body, frame->size + (frame->problem != NULL)); /* it stays cut off */
    buffer_append(&upload->body, frame->bytes, frame->size);
    if (frame->format == FORMAT_JSON) {
        for (size_t i = 0; i < frame->size; i++)
            upload->lines += frame->bytes[i] == '\n';
        buffer_put(&upload->body, '\n');
    }
}

static bool add(struct sink *sink, const struct frame *frame, struct error *err)
{
    struct upload *upload = &((struct server_sink *)sink)->upload;
    if (frame->size > MAX_EVENT_SIZE)
        return reject(sink, frame->line, EVENT_TOO_LARGE, err);
    if (frame->problem && !frame->size)
        return reject(sink, frame->line, frame->problem, err);
    const bool is_large = frame->size > BATCH_BYTES;
    const bool joins = !is_large && is_same(upload->cluster, sink->sender.cluster) &&
                       is_same(upload->cluster_name, sink->sender.cluster_name) &&
                       upload->format == frame->format;
    if (!joins && !flush(sink, err))
        return false;
    append(upload, sink, frame);
    upload->is_one_large_event = is_large;
    /* A broken event goes last, where it cannot run on into the next. */
    return (!frame->problem && upload->count < BATCH_EVENTS && upload->body.size < BATCH_BYTES) ||
           flush(sink, err);
}

static bool add_log_text(struct sink *sink, const struct report *log, int64_t offset,
                         const struct log_text *text, struct error *err)
{
    SCOPED(batch) batch = {0};
    SCOPED(mapping) mapping = {&batch.arena};
    batch_add_log_text(&batch, *log, offset, text);
    for (const struct log_piece *piece = batch.pieces; piece < batch.pieces + batch.piece_count;
         piece++) {
        const struct export_item item = {piece->log, .chunk = &piece->chunk};
        SCOPED(buffer) event = {0};
        envelope_to_json(&mapping, DIALECT_RAY, export_event_write(&item, 0, &mapping), &event);
        if (!add(sink,
                 &(struct frame){.format = FORMAT_JSON, .bytes = event.data, .size = event.size},
                 err))
            return false;
    }
    return true;
}

static bool end_cluster(struct sink *sink, const char *cluster, struct error *err)
{
    SCOPED(buffer) path = {0};
    buffer_puts(&path, "/api/v1/clusters/");
    url_encode(&path, cluster);
    buffer_puts(&path, "/end");
    const struct client_request request = {buffer_text(&path),
                                           .content_type = TYPE_APPLICATION_JSON};
    SCOPED(client_reply) reply = {0};
    /* A feed whose token only sends leaves the cluster to end by its silence. */
    return client_send(&((struct server_sink *)sink)->client, &request, &reply, err) ||
           err->kind == ERROR_NOT_FOUND || (sink->feed && reply.status == 403);
}

static bool get(struct sink *sink, const char *path, const struct pair *parameters, size_t count,
                struct buffer *body, struct error *err)
{
    struct server_sink *self = (struct server_sink *)sink;
    const bool is_of_bookmarks = text_equal(path, BOOKMARKS);
    SCOPED(client_reply) reply = {0};
    SCOPED(arena) arena = {0};
    const char *allowed = self->only_sends && !is_of_bookmarks
                              ? arena_printf(&arena, BOOKMARKS "?of=%s", strrchr(path, '/') + 1)
                              : path;
    const bool ok = client_send(&self->client, &(struct client_request){allowed, parameters, count},
                                &reply, err);
    if (reply.status == 403 && !self->only_sends) {
        self->only_sends = true;
        return get(sink, path, parameters, count, body, err);
    }
    buffer_append(body, reply.body.data, reply.body.size);
    return ok;
}

static void close_sink(struct sink *sink)
{
    struct server_sink *self = (struct server_sink *)sink;
    upload_release(&self->upload);
    client_release(&self->client);
    free(self);
}

bool sink_to_server(struct sink **sink, const struct options *options, const atomic_bool *give_up,
                    struct error *err)
{
    static const struct sink_type type = {add, add_log_text, flush, end_cluster, get, close_sink};
    struct server_sink *self = heap_alloc(sizeof *self);
    self->sink.type = &type;
    *sink = &self->sink;
    const bool ok = client_open_server(&self->client, options, err);
    self->client.give_up = give_up;
    return ok;
}
