/* Which of a run's silences are stalls. One that is long enough counts from its start, since the
 * run was getting nowhere all along. Pure: the clock is passed in. */
#pragma once

#include "store/model/progress/digest.h"

/* How we would learn of more progress. */
struct watch {
    enum {
        WATCH_NONE, /* it was imported */
        WATCH_POSTS,
        WATCH_FEED,
    } type;
    int64_t heard_until; /* all progress before this has reached us */
    bool is_active;
};

struct stall_case {
    const struct digest *digest; /* of all its progress, checkpoints included */
    struct periods running;
    bool is_running;          /* by its status */
    struct periods unwatched; /* no server was there to hear of it */
    struct watch watch;
    int64_t now, stall_after; /* 0: nothing stalls */
};

struct stalls {
    struct periods periods; /* the last goes on if the run is stalled now */
    int64_t recheck;        /* when the clock alone may change the answer; 0: never */
};

struct stalls find_stalls(const struct stall_case *facts, struct arena *arena);
