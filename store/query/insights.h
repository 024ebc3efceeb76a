/* Failures across runs and clusters. */
#pragma once

#include "store/query/query.h"

/* A failed attempt, or a failed run that has none. Its text lasts only for the call. */
struct failure_row {
    struct value run_id, cluster, run_name;
    struct value cause, signature, failure;
    struct value host; /* the hostname of the culprit's node, or else its address */
    double gpu_hours;
    int64_t time;
    struct value category, blame; /* null until it is diagnosed */
    double lost_gpu_hours;
};

/* The failures of the runs that match, newest first. */
bool select_failures(struct db *db, const struct query *runs,
                     void (*visit)(void *context, const struct failure_row *row), void *context,
                     struct error *err);

/* For each host, how many attempts of those runs had a worker on it. */
bool select_attempts_hosted(struct db *db, const struct query *runs,
                            void (*visit)(void *context, struct value host, int64_t attempts),
                            void *context, struct error *err);

struct diagnosis_count {
    const char *category, *blame;
    int64_t count;
};

bool select_diagnosis_counts(struct db *db, const struct kind *kind,
                             void (*visit)(void *context, const struct diagnosis_count *count),
                             void *context, struct error *err);
