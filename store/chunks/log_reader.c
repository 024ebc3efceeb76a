#include "store/chunks/log_reader.h"

#include "store/chunks/log_chunk.h"

bool log_reader_start(struct db *db, struct log_reader *reader, const struct record *log,
                      int64_t offset, int64_t size, struct error *err)
{
    *reader = (struct log_reader){chunk_owner_of(log), 0, offset, size};
    SCOPED(arena) arena = {0};
    struct chunks chunks = {0};
    if (offset &&
        !chunks_select(db, &(struct chunk_query){reader->log, 0, INT64_MAX}, &chunks, &arena, err))
        return false;
    for (size_t i = 0; i < chunks.count && chunks.items[i].size <= reader->skip; i++) {
        reader->skip -= chunks.items[i].size;
        reader->line = chunks.items[i].position + chunks.items[i].count;
    }
    return true;
}

bool log_reader_step(struct db *db, struct log_reader *reader, struct buffer *out,
                     struct error *err)
{
    SCOPED(arena) arena = {0};
    const struct chunk *chunk = NULL;
    struct log_text text;
    if (reader->remaining && !chunks_find(db, reader->log, reader->line, &chunk, &arena, err))
        return false;
    if (!chunk || chunk->position + chunk->count <= reader->line) {
        reader->remaining = 0;
        return true;
    }
    if (!log_chunk_read(reader->log, chunk, &text, &arena, err))
        return false;
    const int64_t lines_read = chunk->type == CHUNK_GAP ? 0 : reader->line - chunk->position;
    const size_t from =
        MIN(log_text_skip_lines(&text, lines_read) + (size_t)reader->skip, text.size);
    const size_t size = MIN(text.size - from, (size_t)reader->remaining);
    buffer_append(out, text.bytes + from, size);
    *reader = (struct log_reader){reader->log, chunk->position + chunk->count, 0,
                                  reader->remaining - (int64_t)size};
    return true;
}
