/* The labelled failures in fixtures/diagnosis, whose README gives their formats. */
#pragma once

#include "store/model/diagnosis/diagnosis.h"
#include "tests/support/world.h"

/* Ranks 0 and 1 are on one node, 2 and 3 on another. */
enum { CASE_RANKS = 4 };

struct failure_case {
    const char *name;
    const char *category, *blame, *rank; /* the label; a blame of "any" is either */
    const char *message, *cause;         /* a part of the first, and the second; may be NULL */
    const struct kind *kind;
    int64_t exit_code; /* of a job */
    const char *detail;
    const char *logs[CASE_RANKS], *own_log;
    bool has_diverged;
};

size_t read_failure_cases(struct world *world, struct failure_case **cases);

/* One case, from its heading on. */
struct failure_case parse_failure_case(struct world *world, const char *text);

/* With an output for each rank in order, and then the driver's or the controller's. */
struct failure_evidence evidence_of_case(struct world *world, const struct failure_case *example);

struct output output_of_text(struct arena *arena, int64_t rank, const char *text);
