/* The events that a webhook can ask for. Pure. */
#pragma once

#include "store/model/record.h"

enum notice {
    NOTICE_RUN_ENDED,
    NOTICE_RUN_FAILED,
    NOTICE_RUN_RESTARTED,
    NOTICE_RUN_STALLED,
    NOTICE_JOB_FAILED,
    NOTICE_CLUSTER_LOST,
    NOTICE_COUNT,
};

extern const struct notice_type {
    const char *name;
    const struct kind *kind;
} notice_types[NOTICE_COUNT];

#define NOTICE_OF_A_TEST "webhook.test"

/* NULL for any other name. */
const struct notice_type *notice_named(const char *name);

/* When each came about, by the change from `before` to `after`; 0 for those that did not. */
struct notices {
    int64_t times[NOTICE_COUNT];
};

/* `before` has the values that it had, and `restarts_before` what count_restarts() gave then. */
struct notices notices_of_change(const struct record *before, int64_t restarts_before,
                                 const struct record *after, int64_t now);

/* 0 for a record that is no run. */
int64_t count_restarts(const struct record *run);
