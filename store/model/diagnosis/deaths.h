/* Which ends of actors, nodes and jobs can have caused a failure. Pure. */
#pragma once

#include "store/model/diagnosis/category.h"
#include "store/model/record.h"

/* A worker, with its actor and its node where they are known. */
struct suspect {
    const struct record *worker, *actor, *node;
};

/* Whether it could be what aborted a run. It has its history. */
bool job_was_stopped(const struct record *job);

/* Whether its death could be what made an attempt fail. */
bool actor_died_badly(const struct record *actor);

/* The attempts whose failure a node's death could explain. All zeroes is none. */
struct failure_span {
    int64_t started_by, ended_since;
};

struct failure_span failures_explained_by(const struct record *node);

/* Whether a stop of the job came while the run or attempt was going. */
bool was_aborted_by(const struct record *record, const struct record *job);

struct death {
    enum cause cause;          /* unknown: there was none that matters */
    const struct record *dead; /* the actor or the node */
    int64_t time;
};

/* `has_vanished`: Ray's text says so of this worker. `failed_by_itself`: some worker raised an
 * error of its own. */
struct death death_of(const struct suspect *suspect, const struct record *failed, bool has_vanished,
                      bool failed_by_itself);
