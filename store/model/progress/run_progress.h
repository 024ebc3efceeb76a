/* What progress shows of a run: where it has got to, and the time that was lost or stalled. Pure.
 */
#pragma once

#include "store/model/progress/periods.h"
#include "store/model/record.h"

struct checkpoint_mark {
    int64_t time;
    const char *attempt_id; /* may be NULL */
};

/* All zeroes is of a run whose progress was never seen. */
struct progress_evidence {
    const struct record *reporters;
    size_t reporter_count;
    struct checkpoint_mark *checkpoints; /* oldest first */
    size_t checkpoint_count;
    const struct record *last_checkpoint;
    const struct record *feed; /* that reads its progress, if any is known to */
    int64_t now, stall_after;  /* 0: nothing stalls */
};

/* The one with the newest point; NULL if none has any. */
const struct record *newest_reporter(const struct progress_evidence *evidence);

/* Whether the newest was read from Ray's files, as opposed to being posted. */
bool progress_is_from_ray(const struct progress_evidence *evidence);

/* The run's attempts are in order, and `running` is when it ran. */
struct run_course {
    const struct record *run, *attempts;
    size_t attempt_count;
    struct periods running;
};

/* Both are null unless the attempt failed, and its run's progress was seen. */
struct attempt_loss {
    struct value seconds, gpu_hours;
};

struct progress_outcome {
    struct attempt_loss *losses; /* of each attempt */
    int64_t recheck; /* when this must be worked out again even if nothing is reported; or 0 */
};

/* Fills the run's derived `values`. */
struct progress_outcome progress_of_run(const struct run_course *course,
                                        const struct progress_evidence *evidence,
                                        struct value *values, struct arena *arena);

/* For each of the attempts, when its points show that it was at work, or 0. NULL if no progress was
 * seen. */
const int64_t *work_starts(const struct run_course *course,
                           const struct progress_evidence *evidence, struct arena *arena);

/* The last that had started by then, or else the first; NULL if there are none. */
const struct record *attempt_at(const struct record *attempts, size_t count, int64_t time);
