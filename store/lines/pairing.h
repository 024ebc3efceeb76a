/* Ray Train writes each message to its JSON log, and again bare to the process's stderr. Pairing
 * walks the two in step, and finds the lines that stderr has of its own, such as a segfault. */
#pragma once

#include "store/chunks/pairings.h"
#include "store/lines/sources.h"

static inline struct log_pair source_pair(const struct line_source *bare)
{
    return (struct log_pair){source_owner(bare), bare->counterpart->log.id};
}

struct pairing {
    struct pair_place start;
    struct own_runs runs;
    struct pair_place end; /* after the last echo */
    bool is_done;
};

/* Pairs the lines of stderr before `to`. With `enough`, it stops at the first echo after that many.
 */
bool pair_lines(struct db *db, const struct line_source *bare, struct pair_place start, int64_t to,
                int64_t enough, struct pairing *pairing, struct arena *arena, struct error *err);
