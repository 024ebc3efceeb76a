/* A chunk, unpacked to read its lines. */
#pragma once

#include "store/chunks/log_chunk.h"
#include "store/model/logs/stamp.h"

struct raw_line {
    uint32_t at, size;
    int64_t time, stated_time;
    enum level level;
};

/* All zeroes holds none. */
struct unpacked {
    struct chunk_owner log;
    struct chunk chunk;
    struct log_text text;
    struct raw_line *lines; /* NULL until unpacked_index() */
    size_t count;
    struct arena arena;
};

void unpacked_release(struct unpacked *unpacked);

bool unpacked_holds(const struct unpacked *unpacked, struct chunk_owner log, int64_t line);

/* Replaces it with the chunk that holds the line, which the log must have. */
bool unpacked_read(struct db *db, struct unpacked *unpacked, struct chunk_owner log, int64_t line,
                   struct error *err);

void unpacked_index(struct unpacked *unpacked);

/* The index of the line that holds a place in the text. */
size_t unpacked_line_at(const struct unpacked *unpacked, size_t at);
