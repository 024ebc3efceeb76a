#include "store/chunks/log_span.h"

#include "store/chunks/log_chunk.h"
#include "store/model/kinds/logs.h"

/* The line that holds a byte of the source. */
static bool find_line(struct db *db, struct chunk_owner log, int64_t offset, int64_t *line,
                      struct error *err)
{
    SCOPED(arena) arena = {0};
    struct chunks chunks;
    const struct chunk *chunk;
    struct log_text text;
    *line = 0;
    if (!chunks_select(db, &(struct chunk_query){log, 0, INT64_MAX}, &chunks, &arena, err))
        return false;
    for (size_t i = 0; i < chunks.count && chunks.items[i].source_offset <= offset; i++)
        *line = chunks.items[i].position;
    if (!chunks_find(db, log, *line, &chunk, &arena, err) ||
        (chunk && !log_chunk_read(log, chunk, &text, &arena, err)))
        return false;
    for (size_t at = chunk ? log_text_seek(&text, offset - chunk->source_offset) : 0; at--;)
        *line += text.bytes[at] == '\n';
    return true;
}

bool log_span_start(struct db *db, struct log_span *span, const struct record *log, int64_t from,
                    int64_t to, int64_t tail, struct error *err)
{
    const int64_t size = log->values[LOG_SIZE].integer;
    int64_t last = log->values[LOG_LINE_COUNT].integer - 1;
    *span = (struct log_span){chunk_owner_of(log), MIN(MAX(from, 0), size), MIN(MAX(to, 0), size)};
    if ((span->from && !find_line(db, span->log, span->from, &span->line, err)) ||
        (span->to < size && !find_line(db, span->log, span->to - 1, &last, err)))
        return false;
    span->line = MAX(span->line, last + 1 - tail);
    return true;
}

bool log_span_step(struct db *db, struct log_span *span, struct buffer *out, struct error *err)
{
    SCOPED(arena) arena = {0};
    const struct chunk *chunk;
    struct log_text text;
    if (!chunks_find(db, span->log, span->line, &chunk, &arena, err))
        return false;
    const int64_t end = chunk ? chunk->source_offset + chunk->source_size : 0;
    if (!chunk || chunk->position + chunk->count <= span->line ||
        (chunk->type == CHUNK_OPEN && end <= span->from)) {
        span->from = span->to;
        return true;
    }
    if (!log_chunk_read(span->log, chunk, &text, &arena, err))
        return false;
    size_t from = 0, to = text.size;
    if (chunk->type != CHUNK_GAP) {
        from = MAX(log_text_skip_lines(&text, span->line - chunk->position),
                   log_text_seek(&text, MAX(span->from - chunk->source_offset, 0)));
        if (span->to < end)
            to = log_text_seek(&text, MAX(span->to - chunk->source_offset, 0));
    }
    if (from < to)
        buffer_append(out, text.bytes + from, to - from);
    span->from = MIN(MAX(span->from, end), span->to);
    /* An open line will be replaced by a longer one. */
    if (chunk->type != CHUNK_OPEN && end <= span->to)
        span->line = chunk->position + chunk->count;
    return true;
}
