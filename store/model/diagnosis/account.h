/* What one process's lines say of how it ended. Pure. */
#pragma once

#include "store/model/diagnosis/diagnosis.h"

/* A line that may explain a failure. */
struct clue {
    const char *text;               /* NULL: there is none */
    const struct output_line *line; /* NULL: it is in the record's own text */
    const struct error_rule *rule;  /* NULL: none knows it */
};

/* Whether it names a fault for sure, and one that is more than "the code raised". */
bool clue_explains(const struct clue *clue);

static inline bool clue_has_role(const struct clue *clue, enum role role)
{
    return clue->rule && clue->rule->role == role;
}

static inline enum category clue_category(const struct clue *clue)
{
    return clue->rule ? clue->rule->category : CATEGORY_UNKNOWN;
}

/* Whether a line of that rule should replace an earlier one of the `known` rule. */
bool says_more_than(const struct error_rule *rule, const struct error_rule *known);

/* A chain of Python exceptions. */
struct exception {
    struct clue cause;     /* the link that says most */
    const char *outermost; /* the line of the one that was raised last */
    bool ended_training;   /* Ray Train said so, and thus it was not caught */
    bool is_cut;           /* Ray left out its middle */
};

struct account {
    struct exception exception; /* with no progress after it */
    struct exception survived;  /* the last one that progress did follow */
    struct clue error;          /* the most telling other line with no progress after it */
    struct clue crash_site;     /* the innermost frame of a crash */
    struct clue first_words, last_progress;
    struct clue last_words; /* before any error */
    int64_t accused;        /* the rank that its errors name, or -1 */
    int64_t step;           /* the last that it reached, or -1 */
    int64_t collective;     /* the number of the last that it began, or -1 */
    const char *operation;  /* the rest of the line from that one's type, or NULL */
    bool has_crashed;
    bool has_vanished; /* Ray found it gone, or not answering */
    bool has_diverged; /* its last loss was not finite */
};

/* Takes a process's lines in order. */
struct account_reader;

struct account_reader *account_reader_new(const struct rulebook *book, struct arena *arena);

/* Borrows both. `text` is the line without its prefix, and `line` may be NULL. */
void account_read(struct account_reader *reader, const char *text, const struct output_line *line);

/* The next line says why the process failed, even if it names no exception. */
void account_expect_error(struct account_reader *reader);

/* Of the lines so far, which end there. A NULL reader gives an empty account. */
const struct account *account_finish(struct account_reader *reader);
