/* Failures across runs, jobs and clusters. Their lists and their counts all come from here, so
 * they agree. */
#pragma once

#include "store/model/kinds.h"
#include "store/query/query.h"

enum failure_trait { TRAIT_CAUSE, TRAIT_SIGNATURE, TRAIT_HOST, TRAIT_CATEGORY, TRAIT_BLAME };
enum { TRAIT_COUNT = TRAIT_BLAME + 1 };

/* Each failure is in one kind: a run that failed as one of its attempts did is counted there, and
 * so is a job of which a run failed. */
struct failure_query {
    struct query runs; /* whose failures they are; only its filters on clusters apply to jobs */
    kind_set kinds;    /* of attempts, runs and jobs */
    struct value since, until;       /* when it failed */
    const char *traits[TRAIT_COUNT]; /* NULL: any; "": none */
    bool only_host_faults;           /* those that count against their host */
    const struct cursor *after;      /* from failure_cursor() */
    size_t limit;                    /* 0: none */
};

/* Its text lasts only for the call. */
struct failure_row {
    const struct kind *kind;
    struct value id, run_id, cluster, name, failure;
    /* The host is the hostname of the culprit's node, or else its address. The category and the
     * blame are null until it is diagnosed. */
    struct value traits[TRAIT_COUNT];
    struct value gpu_hours, lost_gpu_hours;
    int64_t time;
};

/* With no progress seen, nothing is known to have been saved. */
static inline double failure_wasted_gpu_hours(const struct failure_row *row)
{
    return value_or(row->lost_gpu_hours, row->gpu_hours).real;
}

/* Newest first. */
bool select_failures(struct db *db, const struct failure_query *query,
                     void (*visit)(void *context, const struct failure_row *row), void *context,
                     struct error *err);

/* On all pages. */
bool select_failure_count(struct db *db, const struct failure_query *query, int64_t *count,
                          struct error *err);

struct cursor failure_cursor(const struct failure_row *row, struct arena *arena);

/* For each host, how many attempts had a worker on it. They are of the query's runs, and were alive
 * in its span. */
bool select_attempts_hosted(struct db *db, const struct failure_query *query,
                            void (*visit)(void *context, struct value host, int64_t attempts),
                            void *context, struct error *err);
