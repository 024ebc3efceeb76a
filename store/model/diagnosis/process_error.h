/* The error that ended one process, and how likely it is to have come first. Pure. */
#pragma once

#include "store/model/diagnosis/finding.h"
#include "store/model/diagnosis/processes.h"

/* Each can be a consequence of any later one, on another rank. */
enum weight {
    WEIGHT_SILENT,
    WEIGHT_WRAPPER,
    WEIGHT_PEER_LEFT,   /* the other end closed a connection */
    WEIGHT_CUT_OFF,     /* a connection broke */
    WEIGHT_WAITED,      /* for other ranks, in vain */
    WEIGHT_UNCONFIRMED, /* an error at the end of a log, which it may have survived */
    WEIGHT_VAGUE,
    WEIGHT_CONNECTION, /* a sure fault of one, which a peer's death can still mimic */
    WEIGHT_RAISED,
    WEIGHT_DIED, /* and nothing says why */
    WEIGHT_EXPLAINED,
    WEIGHT_MACHINE,
};

struct process_error {
    const struct failed_process *process;
    struct clue clue;    /* the decisive line */
    struct clue support; /* another that shows it */
    struct death death;  /* if that explains more than the clue */
    enum weight claim;   /* by what it says */
    enum weight weight;  /* by that, and by how sure it is */
    bool was_raised, has_died;
    bool is_unreachable; /* Ray could not tell whether it died */
};

/* `ranks_are_listed`: the record's text names the ranks that Ray saw fail. */
struct process_error process_error_of(const struct failed_process *process, struct death death,
                                      bool ranks_are_listed);

/* With its lines as evidence, but with no rank yet. */
struct finding process_error_finding(const struct process_error *result);

static inline bool is_a_victims(enum weight weight)
{
    return weight >= WEIGHT_PEER_LEFT && weight <= WEIGHT_WAITED;
}
