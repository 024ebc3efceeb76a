/* A line that may explain a failure, and what a rule makes of it. Pure. */
#pragma once

#include "store/model/diagnosis/diagnosis.h"

struct clue {
    const char *text;               /* NULL: there is none */
    const struct output_line *line; /* NULL: it is in the record's own text */
    const struct error_rule *rule;  /* NULL: none knows it */
};

/* Whether it names a fault for sure, and one that is more than "the code raised". */
static inline bool clue_explains(const struct clue *clue)
{
    return clue->rule && clue->rule->role >= ROLE_DEFINITE &&
           clue->rule->category != CATEGORY_UNKNOWN &&
           clue->rule->category != CATEGORY_USER_EXCEPTION;
}

static inline bool clue_has_role(const struct clue *clue, enum rule_role role)
{
    return clue->rule && clue->rule->role == role;
}

static inline enum category clue_category(const struct clue *clue)
{
    return clue->rule ? clue->rule->category : CATEGORY_UNKNOWN;
}

/* Whether a line of that rule should replace an earlier one of the `known` rule. */
bool says_more_than(const struct error_rule *rule, const struct error_rule *known);

/* What errors say beside their category. */
struct error_details {
    int64_t accused;       /* the rank that they name, or -1 */
    int64_t collective;    /* the number of the last that the process began, or -1 */
    const char *operation; /* the rest of the line from that one's type, or NULL */
};

#define NO_ERROR_DETAILS                \
    {                                   \
        .accused = -1, .collective = -1 \
    }

/* As rulebook_match(), and adds what the line says to `details`. */
struct rule_match clue_match(const struct rulebook *book, const char *text, enum place place,
                             struct error_details *details);
