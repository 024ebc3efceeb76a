/* The second shape of data. A chunk is a compressed part of something long that only grows, such as
 * a log or a series. It belongs to a record, has a position in it, and is never folded. */
#pragma once

#include "store/db/db.h"
#include "store/model/record.h"

/* These numbers are stored. */
enum chunk_type {
    CHUNK_WHOLE,
    CHUNK_OPEN,   /* an unfinished last line, which the next append replaces */
    CHUNK_GAP,    /* one line of ours, which stands for `count` that were dropped */
    CHUNK_POINTS, /* of a series; point_chunk.h says what its figures mean */
};

struct chunk {
    int64_t position, count; /* of a log: its first line, from 0, and how many it has */
    enum chunk_type type;
    int64_t source_offset, source_size; /* the bytes that were written for it */
    int64_t size;                       /* of `data`, unpacked */
    int64_t dropped_bytes;
    int64_t stored_bytes;          /* of the last three */
    int64_t first_time, last_time; /* once it is stored, no earlier than those before it */
    struct value filter;           /* tells what cannot be in it; may be empty */
    struct value marks;
    struct value data;
    const char *object; /* holds the data, in the object store; NULL if the database does */
};

struct chunk_owner {
    const char *cluster, *id;
};

static inline struct chunk_owner chunk_owner_of(const struct record *record)
{
    return (struct chunk_owner){record_cluster(record), record_id(record)};
}

/* How much of each chunk to read. Each has all that is before it. */
enum chunk_depth { CHUNK_FIGURES, CHUNK_FILTER, CHUNK_DATA };

struct chunk_query {
    struct chunk_owner owner;
    int64_t from, to; /* the least and the greatest position */
    enum chunk_depth depth;
    size_t limit; /* 0: none */
    bool descending;
    int64_t since, until; /* it reaches into this span; 0: no bound */
    bool holds_from;      /* starts with the chunk that holds `from`, wherever that begins */
};

struct chunks {
    struct chunk *items;
    size_t count;
};

/* Data is fetched from the object store if need be. While that is out of reach it is ERROR_BUSY. */
bool chunks_select(struct db *db, const struct chunk_query *query, struct chunks *found,
                   struct arena *arena, struct error *err);

/* The one with its data that holds the position, or else the last before it; NULL if none. */
bool chunks_find(struct db *db, struct chunk_owner owner, int64_t position,
                 const struct chunk **found, struct arena *arena, struct error *err);

bool chunks_insert(struct db *db, struct chunk_owner owner, const struct chunk *chunk,
                   struct error *err);

/* Gives one time to all that are there. */
bool chunks_set_times(struct db *db, struct chunk_owner owner, int64_t time, struct error *err);

/* Those with a position from `from` to `to`. */
bool chunks_delete(struct db *db, struct chunk_owner owner, int64_t from, int64_t to,
                   struct error *err);

/* Before deleting those, has the objects of any deleted in time. */
bool chunks_drop_objects(struct db *db, struct chunk_owner owner, int64_t from, int64_t to,
                         struct error *err);
