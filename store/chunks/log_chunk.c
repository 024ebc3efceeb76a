#include "store/chunks/log_chunk.h"

#include <inttypes.h>

#include "store/model/logs/line_filter.h"
#include "store/model/logs/line_walk.h"
#include "store/rows/compression.h"

enum { DATA_PER_FILTER = 6 };

static void summarise(struct chunk *chunk, const struct log_text *text, struct arena *arena)
{
    unsigned levels = 0;
    for (struct line_walk walk = {text}; line_walk_next(&walk);) {
        chunk->first_time = walk.at ? chunk->first_time : walk.time;
        chunk->last_time = walk.time;
        levels |= 1U << walk.stamp.level;
    }
    chunk->filter = line_filter_make(text->bytes, text->size, levels,
                                     chunk->data.size / DATA_PER_FILTER, arena);
}

static struct chunk pack(const struct clean_log *clean, struct arena *arena)
{
    const struct log_text *text = &clean->text;
    struct chunk chunk = {
        .count = clean->line_count,
        .type = text->bytes[text->size - 1] == '\n' ? CHUNK_WHOLE : CHUNK_OPEN,
        .source_size = text->source_size,
        .size = (int64_t)text->size,
        .dropped_bytes = clean->dropped_bytes,
        .marks = log_marks_pack(text, arena),
        .data = frame_compress(text->bytes, text->size, arena),
    };
    summarise(&chunk, text, arena);
    chunk.stored_bytes = chunk.filter.size + chunk.marks.size + chunk.data.size;
    return chunk;
}

/* As many whole lines as fit; or else one line, however long. */
static size_t end_of_chunk(const struct log_text *text, size_t from)
{
    const size_t most = MIN(text->size, from + LOG_CHUNK_SIZE);
    const char *newline = memrchr(text->bytes + from, '\n', most - from);
    if (!newline)
        newline = memchr(text->bytes + most, '\n', text->size - most);
    return newline ? (size_t)(newline + 1 - text->bytes) : text->size;
}

struct chunks log_chunks_pack(const struct log_text *text, struct arena *arena)
{
    SCOPED(arena) marks = {0};
    const struct log_text dated = log_text_date(text, &marks);
    struct chunks chunks = {0};
    int64_t position = 0, source_offset = 0;
    for (size_t from = 0, to; from < text->size; from = to) {
        SCOPED(arena) scratch = {0};
        to = end_of_chunk(text, from);
        const struct log_text part = log_text_slice(&dated, from, to, &scratch);
        const struct clean_log clean = log_clean(&part, &scratch);
        struct chunk chunk = pack(&clean, arena);
        chunk.position = position;
        chunk.source_offset = source_offset;
        position += chunk.count;
        source_offset += chunk.source_size;
        ARENA_PUSH(arena, chunks.items, chunks.count) = chunk;
    }
    return chunks;
}

struct chunk log_chunk_of_gap(int64_t source_size, int64_t line_count, int64_t time,
                              struct arena *arena)
{
    const char *note =
        line_count
            ? arena_printf(arena, LOG_NOTE "%" PRId64 " bytes dropped, in %" PRId64 " lines]\n",
                           source_size, line_count)
            : arena_printf(arena, LOG_NOTE "%" PRId64 " bytes dropped]\n", source_size);
    struct clean_log gap = {log_text_of(note, strlen(note), time, arena), MAX(line_count, 1),
                            source_size};
    gap.text.source_size = source_size;
    struct chunk chunk = pack(&gap, arena);
    chunk.type = CHUNK_GAP;
    return chunk;
}

bool log_chunk_unpack(const struct chunk *chunk, struct log_text *text, struct arena *arena)
{
    const struct value bytes = frame_decompress(chunk->data, MAX_LOG_CHUNK, arena);
    *text = (struct log_text){bytes.text, bytes.size, chunk->source_size};
    return bytes.size && chunk->source_size >= 0 && log_marks_unpack(text, chunk->marks, arena);
}

bool log_chunk_read(struct chunk_owner owner, const struct chunk *chunk, struct log_text *text,
                    struct arena *arena, struct error *err)
{
    return (log_chunk_unpack(chunk, text, arena) && (int64_t)text->size == chunk->size) ||
           error_set(err, ERROR_DAMAGED,
                     "the stored text of log '%s' is damaged from line %" PRId64
                     ", in cluster '%s'",
                     owner.id, chunk->position + 1, owner.cluster);
}
