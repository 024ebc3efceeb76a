/* Reading the lines of many logs as one sequence, oldest first. A line's place (time, rank, log
 * and number) does not depend on the chunks, so one place is a page token for any number of logs.
 */
#pragma once

#include "store/model/logs/stamp.h"
#include "store/query/query.h"

struct matcher;

/* A line's place in that sequence, which is the order of these members. It stays the same however
 * the log is cut into chunks. */
struct line_place {
    int64_t time;
    int64_t tie, log; /* order the logs: by rank, and then by a hash */
    int64_t line;     /* of the file, from 0 */
    int64_t part;     /* of a message that has several lines, from 0 */
};

int line_place_compare(const struct line_place *a, const struct line_place *b);

struct line_log {
    const char *cluster, *id, *run_id, *attempt_id;
    struct value world_rank, pid;
};

struct line {
    const struct line_log *log;
    struct line_place place;
    enum level level;
    struct value text;
    bool is_context;
    struct ranks ranks; /* that said it, if lines are collapsed */
};

/* Where a page starts. */
struct line_cursor {
    struct line_place from;
    size_t tail; /* the page starts this many lines before that */
    size_t skip; /* collapsed lines that were given already, of those up to `window_end` */
    struct line_place window_end;
};

struct line_query {
    struct query logs;
    struct query tasks; /* if it has a kind, only what these printed */
    struct value since, until;
    const struct line_place *before; /* may be NULL; context reaches past it */
    const char *within;              /* the id of the only log that shows; may be NULL */
    int64_t from_line;               /* of each log, from 0 */
    unsigned levels;                 /* a bit for each; 0: all */
    struct matcher *matcher;         /* may be NULL */
    size_t context; /* lines of its process around each match; `limit` counts none of them */
    bool collapses; /* not with `context` */

    size_t tail; /* starts this many lines before the end; 0: at the start */
    size_t limit;
    const struct line_cursor *after; /* overrules `tail` */
    int64_t patience; /* a search ends its page after this long, with what it has; 0: never */
};

/* A page may have fewer lines than the limit, or none, and still have a next. */
struct line_page {
    struct line *lines;
    size_t count;
    const struct line_cursor *next; /* NULL on the last page */
    bool has_many_ranks;            /* among the logs that were read */
};

bool lines_select(struct db *db, const struct line_query *query, struct line_page *page,
                  struct arena *arena, struct error *err);
