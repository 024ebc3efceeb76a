/* A log's event: its record, and one of its chunks. Collectors send these, and exports have them.
 */
#include "api/events/source.h"
#include "store/chunks/log_piece.h"
#include "store/model/kinds.h"

/* So that sums of them cannot overflow. */
#define MAX_SOURCE_SIZE (INT64_C(1) << 50)

static bool is_size(int64_t size)
{
    return size >= 0 && size <= MAX_SOURCE_SIZE;
}

static struct value bytes_of(ProtobufCBinaryData data)
{
    return value_bytes((const char *)data.data, data.len);
}

/* The text is cleaned and packed again, since the sender may not have. */
static bool read_log(struct reading *reading, struct error *err)
{
    const Runledger__LogChunk *given = reading->event->log_chunk;
    struct batch *batch = reading->batch;
    struct report *log = &reading->report;
    log->leads_event = reading->is_empty = true;
    if (!report_check_sizes(log, err))
        return false;
    if (!given) {
        batch_add_log_text(batch, *log, 0, &(struct log_text){0});
        return true;
    }
    const struct chunk chunk = {.source_size = given->source_size,
                                .marks = bytes_of(given->marks),
                                .data = bytes_of(given->text)};
    struct log_text text = {0};
    if (!is_size(given->source_offset) || !is_size(given->source_size) ||
        !is_size(given->dropped_lines) ||
        ((given->text.len || given->source_size) &&
         !log_chunk_unpack(&chunk, &text, reading->mapping->arena)))
        return error_invalid(err, ": its log_chunk is damaged, or holds more than %d MiB",
                             MAX_LOG_CHUNK >> 20);
    if (!given->dropped_lines || !text.size) {
        batch_add_log_text(batch, *log, given->source_offset, &text);
        return true;
    }
    struct log_piece gap = {*log, log_chunk_of_gap(given->source_size, given->dropped_lines,
                                                   text.marks[0].time, &batch->arena)};
    gap.chunk.source_offset = given->source_offset;
    ARENA_PUSH(&batch->arena, batch->pieces, batch->piece_count) = gap;
    return true;
}

static void write_log(struct writing *writing)
{
    const struct chunk *chunk = writing->item->chunk;
    if (!chunk)
        return;
    Runledger__LogChunk *out =
        message_new(&runledger__log_chunk__descriptor, writing->mapping->arena);
    out->source_offset = chunk->source_offset;
    out->source_size = chunk->source_size;
    out->text = (ProtobufCBinaryData){chunk->data.size, (uint8_t *)chunk->data.text};
    out->marks = (ProtobufCBinaryData){chunk->marks.size, (uint8_t *)chunk->marks.text};
    out->dropped_lines = chunk->type == CHUNK_GAP ? chunk->count : 0;
    writing->event->log_chunk = out;
}

const struct source log_source = {RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__RUNLEDGER_LOG, "record",
                                  &log_kind, .read = read_log, .write = write_log};
