#include "store/chunks/log_piece.h"

#include "store/model/kinds.h"

static struct report without_bookmark(struct report log, struct arena *arena)
{
    const size_t size = log_kind.field_count * sizeof *log.values;
    log.values = memcpy(arena_alloc(arena, size), log.values, size);
    log.values[LOG_BOOKMARK] = value_null();
    return log;
}

static struct log_text copy_first_line(const struct log_text *text, struct arena *arena)
{
    const size_t size = log_text_skip_lines(text, 1);
    if (!size || size > MAX_LOG_LINE)
        return (struct log_text){0};
    const struct log_text line = log_text_slice(text, 0, size, arena);
    return log_text_join(&line, 1, arena);
}

void batch_add_log_text(struct batch *batch, struct report log, int64_t offset,
                        const struct log_text *text)
{
    struct arena *arena = &batch->arena;
    const struct chunks chunks = log_chunks_pack(text, arena);
    const struct report on_the_way = chunks.count > 1 ? without_bookmark(log, arena) : log;
    for (size_t i = 0; i < MAX(chunks.count, 1); i++) {
        struct log_piece piece = {i + 1 < chunks.count ? on_the_way : log,
                                  chunks.count ? chunks.items[i] : (struct chunk){0}};
        piece.chunk.source_offset =
            offset == LOG_AT_END ? offset : offset + piece.chunk.source_offset;
        if (!i && offset > 0)
            piece.first_line = copy_first_line(text, arena);
        ARENA_PUSH(arena, batch->pieces, batch->piece_count) = piece;
    }
}
