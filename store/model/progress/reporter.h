/* Progress on its way into the store: points and checkpoints, and whose they are. */
#pragma once

#include "store/model/progress/point.h"
#include "store/model/report.h"

/* The last two tell trials that share an id apart, and may be NULL. */
struct trial_name {
    const char *id, *experiment, *folder;
};

/* It has a cluster, and a run, an actor or a trial. Ray Train's log names only the actor, and the
 * store ties that to its run and attempt once the worker's record is there, whichever comes first.
 */
struct reporter {
    const char *cluster, *run_id;
    const char *attempt_id; /* beside a run alone, NULL: the one of each point's time; "": none */
    const char *actor_id;

    /* The id of the feed that reads it as it is written, or NULL. Its silence is a stall only up to
     * that feed's `progress_read_time`. */
    const char *feed;

    struct trial_name trial;
};

/* Points of one series, in order. */
struct point_piece {
    struct reporter reporter;
    const char *name;
    struct points points;
    bool is_posted;  /* so what is past a limit is refused, where a feed's is left out */
    bool is_untimed; /* its times are ours, so a known step with the same value is a repeat */
};

/* The points may be in any order, and a repeat changes nothing. Those that are not valid are left
 * out, and all are if the name is empty or longer than MAX_NAME_SIZE. Everything is copied. */
void batch_add_points(struct batch *batch, const struct reporter *reporter, const char *name,
                      const struct point *points, size_t count);

/* Of several accounts of one checkpoint, the one whose source comes last here stands. Ray's are
 * known by their path alone. These numbers are stored. */
enum checkpoint_source {
    CHECKPOINT_LISTED, /* in Ray's snapshot, which has no times, so its time is a guess */
    CHECKPOINT_OF_ANY_RANK,
    CHECKPOINT_OF_RANK_0,
    CHECKPOINT_POSTED,
};

enum { NO_STEP = -1, MAX_PATH_SIZE = 4096 };

struct checkpoint {
    const char *path;
    int64_t step; /* or NO_STEP */
    int64_t time;
    const char *metrics; /* a compact JSON object of numbers, or NULL */
    enum checkpoint_source source;
};

/* It is left out if its path is empty or too long, or its time is not valid. Everything is copied,
 * and a secret in the path is masked. */
void batch_add_checkpoint(struct batch *batch, const struct reporter *reporter,
                          const struct checkpoint *checkpoint);

/* The path with any secret masked. It may borrow from `path`. */
struct value checkpoint_path(const char *path, struct arena *arena);

/* The report that batch_add_checkpoint() adds. */
struct report checkpoint_report(const struct reporter *reporter,
                                const struct checkpoint *checkpoint, struct arena *arena);

/* Each names its record and says whose that is. Both borrow the text. */
struct report reporter_report(const struct reporter *reporter, int64_t time, struct arena *arena);
struct report series_report(const struct reporter *reporter, const char *name, int64_t time,
                            struct arena *arena);
