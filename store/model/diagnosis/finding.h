/* An explanation of a failure, and its `failure` object. Pure. */
#pragma once

#include "store/model/diagnosis/clue.h"

enum { MAX_QUOTES = 5 };

struct quote {
    const struct output_line *line;
    int64_t rank;
};

struct finding {
    enum category category;
    enum blame blame;
    enum cause cause;
    const char *advice;
    const char *message; /* may be NULL */
    const char *phrase;  /* of the rule that knows the message, or NULL */
    const char *crash_site;
    int64_t rank, reported_by_rank; /* each may be -1 */
    const struct suspect *suspect;  /* the culprit, or NULL */
    const struct record *dead;      /* the actor, node or job whose end shows it */
    struct quote quotes[MAX_QUOTES];
    size_t quote_count;
};

/* These name no rank. */
struct finding finding_of_category(enum category category, const char *message);
struct finding finding_of_clue(const struct clue *clue, bool was_raised, bool has_died);
struct finding finding_of_death(const struct death *death);

/* Changes what it is, and keeps who and what shows it. */
void finding_recategorise(struct finding *finding, enum category category);

/* Adds the clue's line to the evidence, if it is one of a log and there is room. */
void finding_quote(struct finding *finding, const struct clue *clue, int64_t rank);

struct diagnosis finding_conclude(const struct finding *finding, const struct record *record,
                                  bool is_provisional, struct arena *arena);
