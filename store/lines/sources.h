/* The logs that a query of lines reads, and which lines of each. */
#pragma once

#include "store/chunks/chunks.h"
#include "store/lines/lines.h"

struct line_source {
    struct line_log log;
    int64_t tie, hash;             /* as in a line's place */
    int64_t from, to;              /* the first line to read, and the one past the last */
    int64_t from_part;             /* of that first line */
    int64_t whole_lines;           /* of the log, without an unfinished one */
    int64_t first_time, last_time; /* no line is outside them */
    int64_t found_time;            /* of its last text */
    bool is_undated;               /* all its lines have `first_time`, whatever their chunks say */

    /* Ray Train's JSON log, and the stderr of the same process, which echoes it. */
    struct line_source *counterpart;
    bool echoes;
    struct pairing *unstored; /* see echoes.h; read when it is first needed */
};

struct line_sources {
    struct line_source *items;
    size_t count;
    bool has_many_ranks;
};

static inline struct chunk_owner source_owner(const struct line_source *source)
{
    return (struct chunk_owner){source->log.cluster, source->log.id};
}

/* A line points to the first member of its source. */
static inline struct line_source *source_of_line(const struct line_sources *sources,
                                                 const struct line *line)
{
    return &sources->items[(const struct line_source *)line->log - sources->items];
}

bool sources_select(struct db *db, const struct line_query *query, struct line_sources *sources,
                    struct arena *arena, struct error *err);
