#include "api/events/decoder.h"

#include <inttypes.h>

#include "api/events/envelope.h"
#include "api/events/export_event.h"
#include "api/events/polled.h"
#include "api/events/pushed.h"
#include "api/events/unparsed.h"
#include "store/base/encoding.h"
#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/chunks/log_piece.h"
#include "store/model/kinds.h"
#include "store/model/progress/reporter.h"

/* The first keeps an exported unparsed event, however it is escaped, within the limit for an
 * event. The second is all that the table holds, and bounds what a body of junk can cost. */
enum { MAX_UNPARSED_TEXT = 512 << 10, MAX_UNPARSED_IN_BATCH = 10000 };

void sender_find_neighbours(struct sender *sender, const struct framer *framer,
                            struct neighbours *neighbours)
{
    if (sender->cluster)
        return;
    *neighbours = neighbours_look_ahead(framer);
    sender->neighbours = neighbours;
}

void decoder_use_batch(struct decoder *decoder, struct batch *batch)
{
    decoder->batch = batch;
    decoder->clusters = (struct map){0};
    decoder->unparsed_count = 0;
}

void decoder_release(struct decoder *decoder)
{
    arena_release(&decoder->scratch);
    mapping_release(&decoder->mapping);
}

static struct map_entry *find_cluster(struct decoder *decoder, const char *id)
{
    return map_entry(&decoder->clusters, &decoder->batch->arena, id, strlen(id));
}

/* The id, as the reports of this batch can borrow it. */
static const char *borrow_cluster(struct decoder *decoder, const char *id)
{
    return id ? find_cluster(decoder, id)->key : NULL;
}

/* What the batch has already said about a cluster. */
struct noted {
    bool name, push, pushed_tasks;
};

static void note_push(struct decoder *decoder, const char *cluster, bool brings_tasks)
{
    struct report feed =
        report_new(&feed_kind, cluster, "push", decoder->now, &decoder->batch->arena);
    feed.state = kind_state(&feed_kind, "ACTIVE");
    feed.values[FEED_TYPE] = value_text("PUSH");
    feed.values[FIELD_START_TIME] = feed.values[FEED_LAST_HEARD_TIME] = value_int(decoder->now);
    feed.values[FEED_BRINGS_TASKS] = value_int(brings_tasks);
    batch_add(decoder->batch, feed);
}

static struct map_entry *name_cluster(struct decoder *decoder, const struct report *first)
{
    struct arena *arena = &decoder->batch->arena;
    struct map_entry *cluster = find_cluster(decoder, first->values[FIELD_CLUSTER].text);
    if (!cluster->value)
        cluster->value = ARENA_NEW(arena, struct noted, 1);
    struct noted *noted = cluster->value;
    if (decoder->sender.cluster_name && !noted->name) {
        struct report report = cluster_activity(cluster->key, first->time, first->time, arena);
        if (first->kind->has_chunks)
            report.values[FIELD_START_TIME] = report.values[CLUSTER_LAST_EVENT_TIME] = value_null();
        report.values[CLUSTER_NAME] = value_text(arena_string(arena, decoder->sender.cluster_name));
        batch_add(decoder->batch, report);
        noted->name = true;
    }
    return cluster;
}

void decoder_note_log(struct decoder *decoder, const struct report *log)
{
    name_cluster(decoder, log);
}

static void note_points(struct decoder *decoder, const struct point_piece *piece)
{
    const struct report series =
        series_report(&piece->reporter, piece->name, piece->points.items->time, &decoder->scratch);
    name_cluster(decoder, &series);
}

static void note_cluster(struct decoder *decoder, struct report first,
                         const struct pushed_type *pushed)
{
    const struct map_entry *cluster = name_cluster(decoder, &first);
    struct noted *noted = cluster->value;
    const bool is_task = pushed && pushed->brings_tasks;
    bool *told = is_task ? &noted->pushed_tasks : &noted->push;
    if (pushed && decoder->sender.is_live && !*told) {
        note_push(decoder, cluster->key, is_task);
        *told = true;
    }
}

static struct value clean_text(const char *text, size_t size, struct arena *arena)
{
    SCOPED(buffer) clean = {0};
    text_put_clean(&clean, text, size);
    return value_text_copy(arena, clean.data, clean.size);
}

/* An event that will be kept as unparsed. Its text has no secrets left. */
struct remains {
    const char *cluster;
    const char *type;
    const char *status;
    struct buffer text;
};

static void remains_release(struct remains *remains)
{
    buffer_release(&remains->text);
}

static void keep(struct decoder *decoder, struct remains *remains, const char *reason)
{
    if (decoder->unparsed_count++ >= MAX_UNPARSED_IN_BATCH)
        return;
    struct arena *arena = &decoder->batch->arena;
    const struct buffer *text = &remains->text;
    const uint64_t hash = hash_bytes(hash_text(0, reason), text->data, text->size);
    struct report report =
        report_new(&unparsed_kind, borrow_cluster(decoder, remains->cluster),
                   arena_printf(arena, "%016" PRIx64, hash), decoder->now, arena);
    if (text->size > MAX_UNPARSED_TEXT)
        reason = arena_printf(arena, "%s (its first 512 KiB are kept)", reason);
    report.state = kind_state(&unparsed_kind, remains->status);
    report.values[FIELD_START_TIME] = value_int(decoder->now);
    report.values[UNPARSED_REASON] = clean_text(reason, strlen(reason), arena);
    report.values[UNPARSED_TEXT] =
        clean_text(text->data, MIN(text->size, MAX_UNPARSED_TEXT), arena);
    if (remains->type)
        report.values[UNPARSED_SOURCE_TYPE] =
            clean_text(remains->type, strnlen(remains->type, 128), arena);
    batch_add(decoder->batch, report);
}

static bool starts_afresh(const struct frame *frame)
{
    return memmem(frame->bytes, frame->size, "\"event_data\"", 12) ||
           memmem(frame->bytes, frame->size, "\"eventType\"", 11);
}

/* Protobuf is kept as base64. */
static void copy_raw(struct decoder *decoder, const struct frame *frame, struct buffer *out)
{
    SCOPED(buffer) safe = {0};
    if (!decoder->inside_secret || starts_afresh(frame) || frame->format == FORMAT_PROTOBUF)
        decoder->inside_secret = secrets_put_unparsed(&safe, frame->bytes, frame->size);
    else
        buffer_puts(&safe, REDACTED);
    if (frame->format == FORMAT_PROTOBUF)
        base64_encode(out, safe.data, safe.size);
    else
        buffer_append(out, safe.data, safe.size);
}

/* Protobuf takes the way through JSON, so that there is one repair, one redaction and one reader.
 */
static json_t *parse_protobuf(struct decoder *decoder, const struct frame *frame, struct error *err)
{
    const Runledger__ExportEvent *event = message_unpack(
        &runledger__export_event__descriptor, frame->bytes, frame->size, &decoder->scratch);
    if (!event) {
        error_format(err, ERROR_INVALID, "not a protobuf ExportEvent");
        return NULL;
    }
    SCOPED(buffer) text = {0};
    envelope_to_json(&decoder->mapping, DIALECT_UNTRUSTED, event, &text);
    if (has_too_many_values(text.data, text.size)) {
        error_format(err, ERROR_INVALID, EVENT_TOO_DENSE);
        return NULL;
    }
    return json_parse(text.data, text.size, JSON_STRICT_NUMBERS, err);
}

static json_t *parse(struct decoder *decoder, const struct frame *frame, struct error *err)
{
    if (frame->problem) {
        error_format(err, ERROR_INVALID, "%s", frame->problem);
        return NULL;
    }
    if (frame->format == FORMAT_PROTOBUF)
        return parse_protobuf(decoder, frame, err);
    json_t *json = json_parse(frame->bytes, frame->size, JSON_STRICT_NUMBERS, err);
    if (!json || json_is_object(json))
        return json;
    json_decref(json);
    error_format(err, ERROR_INVALID, "an event must be a JSON object");
    return NULL;
}

/* A number stands for a type that the sender had no name for. */
static const char *type_name(const json_t *event, struct arena *arena)
{
    static const char *const keys[] = {"eventType", "event_type", "source_type"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        const json_t *type = json_object_get(event, keys[i]);
        if (json_string_length(type))
            return json_string_value(type);
        if (json_is_integer(type))
            return json_to_text(type, arena).text;
    }
    return NULL;
}

static const struct source *source_of(const json_t *event)
{
    return event_is_pushed(event) ? NULL : export_event_source(event);
}

static bool find_its_cluster(struct decoder *decoder, const json_t *event, struct remains *remains,
                             struct error *err)
{
    struct neighbours *neighbours = decoder->sender.neighbours;
    const char *named = event_cluster(event);
    if (named && !cluster_id_check("cluster", named, err))
        return false;
    if (named && neighbours)
        neighbours_note(neighbours, named);
    if (named)
        remains->cluster = named;
    else if (!remains->cluster && neighbours && *neighbours->cluster && event_is_pushed(event))
        remains->cluster = neighbours->cluster;
    return true;
}

static bool check_sizes(const struct report *reports, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!report_check_sizes(&reports[i], err))
            return false;
    return true;
}

/* An export of an earlier release has as unparsed what may now be records. */
static void decode_if_unparsed(struct batch *batch, size_t place)
{
    if (batch->count != place + 1 || batch->reports[place].kind != &unparsed_kind)
        return;
    const struct report unparsed = batch->reports[--batch->count];
    if (!unparsed_decode(unparsed.values, batch))
        batch_add(batch, unparsed);
}

static enum outcome read_event(struct decoder *decoder, const json_t *event,
                               struct remains *remains, struct error *err)
{
    if (!find_its_cluster(decoder, event, remains, err))
        return EVENT_REJECTED;
    remains->type = type_name(event, &decoder->scratch);
    if (!remains->type) {
        error_format(err, ERROR_INVALID, "source_type: missing, so this is not an event of Ray's");
        return EVENT_REJECTED;
    }

    const struct source *source = source_of(event);
    const bool lacks_cluster = !remains->cluster && !(source && source->may_lack_cluster);
    if (lacks_cluster && !event_is_pushed(event))
        return EVENT_NO_CLUSTER;
    const struct pushed_type *pushed = pushed_type_named(remains->type);
    if (!source && !pushed && !text_equal(remains->type, POLLED_TYPE)) {
        error_format(err, ERROR_INVALID, "events of type %.100s are not stored as records",
                     remains->type);
        return EVENT_UNKNOWN;
    }
    if (lacks_cluster) {
        error_format(err, ERROR_INVALID,
                     "sessionName: neither it nor an event beside it names a cluster, with 1 to %d "
                     "bytes; give one with ?cluster= or --cluster",
                     MAX_CLUSTER_ID_SIZE);
        return EVENT_REJECTED;
    }

    struct batch *batch = decoder->batch;
    struct mapping *mapping = &decoder->mapping;
    const size_t first = batch->count, first_piece = batch->piece_count,
                 first_points = batch->point_piece_count;
    const char *cluster = borrow_cluster(decoder, remains->cluster);
    if (!(pushed   ? pushed_event_read(pushed, event, cluster, mapping, batch, err)
          : source ? export_event_read(source, event, cluster, mapping, batch, err)
                   : polled_event_read(event, cluster, mapping, batch, err)) ||
        (batch->count > first && !check_sizes(&batch->reports[first], batch->count - first, err))) {
        batch->count = first;
        return EVENT_REJECTED;
    }
    decode_if_unparsed(batch, first);
    if (batch->count > first)
        batch->reports[first].leads_event = true;
    if (batch->count > first && report_shows_activity(&batch->reports[first]))
        note_cluster(decoder, batch->reports[first], pushed);
    if (batch->piece_count > first_piece)
        decoder_note_log(decoder, &batch->pieces[first_piece].log);
    if (batch->point_piece_count > first_points)
        note_points(decoder, &batch->point_pieces[first_points]);
    return EVENT_STORED;
}

/* Our feeds' own bookmarks, heartbeats, logs and progress are no events of Ray's. */
static void count(struct batch *batch, enum outcome outcome, bool is_ours)
{
    batch->accepted += outcome == EVENT_UNKNOWN || (outcome == EVENT_STORED && !is_ours);
    batch->rejected += outcome == EVENT_REJECTED;
}

static json_t *parse_without_secrets(struct decoder *decoder, const struct frame *frame,
                                     struct error *err)
{
    arena_reset(&decoder->scratch);
    decoder->mapping.arena = &decoder->scratch;
    mapping_reset(&decoder->mapping);
    json_t *event = parse(decoder, frame, err);
    if (event)
        secrets_redact(event, &decoder->sender.kept_env);
    return event;
}

bool decoder_add_if_of_datasets(struct decoder *decoder, const struct frame *frame)
{
    struct error ignored;
    SCOPED(remains) remains = {decoder->sender.cluster};
    json_auto_t *event = parse_without_secrets(decoder, frame, &ignored);
    const struct source *source = source_of(event);
    return source && (source->kind == &dataset_kind || source->kind == &operator_kind) &&
           read_event(decoder, event, &remains, &ignored) == EVENT_STORED;
}

enum outcome decoder_add(struct decoder *decoder, const struct frame *frame, struct error *err)
{
    SCOPED(remains) remains = {decoder->sender.cluster};
    json_auto_t *event = parse_without_secrets(decoder, frame, err);
    const enum outcome outcome = event ? read_event(decoder, event, &remains, err) : EVENT_REJECTED;
    const struct source *source = source_of(event);
    count(decoder->batch, outcome,
          source && (source->kind->is_bookkeeping || source->kind->has_chunks ||
                     source->kind->exports == EXPORT_WITH_PROGRESS));
    if (outcome == EVENT_STORED || outcome == EVENT_NO_CLUSTER) {
        decoder->inside_secret = false;
        return outcome;
    }

    /* Secrets cannot be found in compressed text. */
    json_object_del(event, "log_chunk");
    json_object_del(event, "logChunk");

    /* The JSON of a message leaves out what our schema does not have, which may be all of it. */
    const bool is_whole = event && (frame->format == FORMAT_JSON || outcome == EVENT_REJECTED);
    if (is_whole && (remains.type || !decoder->inside_secret))
        jw_tree(&(struct jw){&remains.text}, event);
    else
        copy_raw(decoder, frame, &remains.text);
    remains.status = outcome == EVENT_UNKNOWN ? "UNKNOWN_TYPE" : "UNREADABLE";
    keep(decoder, &remains, err->message);
    return outcome;
}
