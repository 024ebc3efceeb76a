/* What a log is tied to, from the claims that records make on it. Pure. */
#pragma once

#include "store/base/timestamp.h"
#include "store/model/kinds/logs.h"

/* A pid is used again, so it counts only for a log that was written this near to the record's life.
 */
#define PID_SLACK (600 * SECOND)

/* What a record says of the process that wrote a log. */
struct claim {
    struct value values[LOG_FIELD_COUNT]; /* by the log's fields; the times are the record's */
};

struct log_links {
    const struct record *log;             /* with its history */
    struct value values[LOG_FIELD_COUNT]; /* what its feed said, and the claims so far */
    bool doubts_earlier;                  /* the actor that it was tied to no longer fits */
};

struct log_links log_links_start(const struct record *log);

/* Takes the newest of the claims, for the links that are still missing. */
void log_links_take(struct log_links *links, const struct claim *claims, size_t count);

/* The same for claims that rest on a pid, of which it takes the nearest in time that fits. */
void log_links_guess(struct log_links *links, const struct claim *claims, size_t count);

/* The log's analysis. It keeps earlier links that nothing speaks against, since the records that
 * gave them may have been pruned. */
struct report log_links_report(const struct log_links *links, struct arena *arena);

/* Whether the log has changed in a way that can give it other links. Appends seldom do. */
bool log_links_are_stale(const struct record *before, const struct record *log);
