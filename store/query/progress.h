/* Asking about a run's progress. */
#pragma once

#include "store/model/progress/run_progress.h"
#include "store/query/query.h"

/* Fills all but its times. */
bool select_progress_evidence(struct db *db, const struct record *run,
                              struct progress_evidence *evidence, struct arena *arena,
                              struct error *err);

/* Oldest first, and without their histories. */
bool select_attempts(struct db *db, const char *cluster, const char *run_id, struct page *attempts,
                     struct arena *arena, struct error *err);

struct quiet_rank {
    int64_t world_rank, last_line_time;
    const char *log_id; /* the one that has that line */
};

enum { MAX_QUIET_RANKS = 16 };

/* The ranks of a run's last attempt, or of the run if it has none, that were first to stop logging.
 */
bool select_quiet_ranks(struct db *db, const struct record *run, struct quiet_rank **ranks,
                        size_t *count, struct arena *arena, struct error *err);
