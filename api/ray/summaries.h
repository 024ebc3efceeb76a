/* What the summaries of Ray's state API share. */
#pragma once

#include "api/ray/tables.h"

struct task_totals {
    int64_t normal, of_actors, creating_actors;
};

void task_totals_add(struct task_totals *totals, const char *type, int64_t count);

/* Writes the tasks as a tree, by who started whom, and counts them. */
bool write_lineage(struct ray *ray, const struct query *tasks, struct task_totals *totals,
                   struct error *err);

void write_state_counts(struct jw *out, const struct kind *kind, const struct tally *tally);
