/* An export: a stream of events, made a page at a time so that memory stays constant and no
 * snapshot stays open while a client reads. */
#pragma once

#include "api/events/framer.h"
#include "api/http/call.h"
#include "store/query/query.h"

struct export_options {
    enum event_format format;
    bool history; /* an event for each report, rather than for each record */
    bool logs, progress;
    kind_set kinds;         /* 0: all of them */
    struct filter clusters; /* no values: all of them */
    struct value since;
    const struct record *run; /* only this run, and what belongs to it */
};

/* Borrows what the options point to. All zeroes but the first two members is its start. */
struct export
{
    const struct call *call; /* that it answers */
    struct export_options options;
    size_t kind; /* the one being written, as a position in all_kinds */
    const struct cursor *after;
    int64_t next_position; /* in the log or series after the cursor */
    struct arena cursor_arena;
};

/* How to narrow an export, as a user wrote it. Each may be NULL. */
struct export_request {
    const char *clusters, *kinds, *since;
};

/* A cluster that we do not know is an error, so that a typo cannot pass for an empty history. */
bool export_narrow(struct export_options *options, const struct export_request *request,
                   struct db *db, int64_t now, struct arena *arena, struct error *err);

bool export_is_done(const struct export *export);

/* Appends the next page, which may be empty. */
bool export_step(struct export *export, struct buffer *out, struct error *err);

/* Appends a cut-off event, so that no reader can take a failed export for a whole one. */
void export_mark_failure(const struct export *export, struct buffer *out);
void export_release(struct export *export);

/* A run or attempt, read with its history, as Ray's bare message. */
bool export_bare_message(struct db *db, const struct record *record, struct buffer *out,
                         struct error *err);
