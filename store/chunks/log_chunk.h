/* A part of a log as a chunk: one zstd frame of its text, with the marks of that.
 *
 * A chunk is placed by its offset in the source. The record's `size` is therefore the bookmark,
 * commits with the chunk, and makes a repeat change nothing. Masking changes lengths, so marks lead
 * from the text back to those offsets. An unfinished last line is a chunk of its own, which the
 * writer joins with what follows and masks again. */
#pragma once

#include "store/chunks/chunks.h"
#include "store/model/logs/clean.h"

/* Bytes of text. Smaller chunks are merged in time; masking can make one larger. */
enum { LOG_CHUNK_SIZE = 1 << 20, SMALL_LOG_CHUNK = LOG_CHUNK_SIZE / 8, MAX_LOG_CHUNK = 8 << 20 };

static inline bool log_chunk_is_small(const struct chunk *chunk)
{
    return chunk->type == CHUNK_WHOLE && chunk->size < SMALL_LOG_CHUNK;
}

/* Cleans and compresses the text, into chunks of whole lines, and an open one for any that is left.
 * Positions and source offsets count from 0. Only the chunks go in the arena. */
struct chunks log_chunks_pack(const struct log_text *text, struct arena *arena);

/* `line_count` is 0 for text that never reached us. */
struct chunk log_chunk_of_gap(int64_t source_size, int64_t line_count, int64_t time,
                              struct arena *arena);

/* False if it is damaged. */
bool log_chunk_unpack(const struct chunk *chunk, struct log_text *text, struct arena *arena);

/* The same, with ERROR_DAMAGED. */
bool log_chunk_read(struct chunk_owner owner, const struct chunk *chunk, struct log_text *text,
                    struct arena *arena, struct error *err);
