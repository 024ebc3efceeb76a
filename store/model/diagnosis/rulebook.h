/* The built-in rules, and a site's own, which come first. Immutable, so threads can share one. */
#pragma once

#include "store/model/diagnosis/rule_file.h"

struct rulebook;

/* `site_rules` is the text of a file, or NULL. An error names the line. */
bool rulebook_new(struct rulebook **book, const char *site_rules, struct error *err);
void rulebook_free(struct rulebook *book);

/* One without a site's rules, which lasts as long as the process. */
const struct rulebook *rulebook_built_in(void);

/* Positive. It changes with any rule, and with the reasoning. */
int64_t rulebook_version(const struct rulebook *book);

struct rule_match {
    const struct error_rule *rule; /* the one that wins, or NULL */
    int64_t accused;               /* the rank that any of those that fit names, or -1 */
    bool is_fatal;                 /* by any of them */
};

struct rule_match rulebook_match(const struct rulebook *book, const char *line, enum place place);

/* A site's rule wins, then the later role, then the longer phrase. Either may be NULL. */
bool rule_outranks(const struct error_rule *rule, const struct error_rule *other);
