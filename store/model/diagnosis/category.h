/* The words in which a failure is described. */
#pragma once

#include <stdbool.h>

/* The coarse description. Of those that a death can show, a later one explains an earlier one. */
enum cause {
    CAUSE_UNKNOWN,
    CAUSE_USER_ERROR,
    CAUSE_INTERRUPTED,
    CAUSE_DRIVER_DIED,
    CAUSE_UNSCHEDULABLE,
    CAUSE_WORKER_HUNG,
    CAUSE_WORKER_CRASHED,
    CAUSE_OUT_OF_MEMORY,
    CAUSE_NODE_DIED,
    CAUSE_NODE_PREEMPTED,
    CAUSE_COUNT,
};

enum blame { BLAME_UNKNOWN, BLAME_USER, BLAME_INFRASTRUCTURE, BLAME_COUNT };

enum category {
    CATEGORY_UNKNOWN,
    CATEGORY_CUDA_OOM,
    CATEGORY_HOST_OOM,
    CATEGORY_OBJECT_STORE_FULL,
    CATEGORY_DISK_FULL,
    CATEGORY_SHM_TOO_SMALL,
    CATEGORY_COLLECTIVE_TIMEOUT,
    CATEGORY_NETWORK_ERROR,
    CATEGORY_GPU_HARDWARE,
    CATEGORY_DEVICE_ASSERT,
    CATEGORY_VERSION_MISMATCH,
    CATEGORY_NAN_DIVERGENCE,
    CATEGORY_STORAGE_ERROR,
    CATEGORY_MISSING_MODULE,
    CATEGORY_RENDEZVOUS,
    CATEGORY_UNSCHEDULABLE,
    CATEGORY_NODE_LOST,
    CATEGORY_SEGFAULT,
    CATEGORY_USER_EXCEPTION,
    CATEGORY_INTERRUPTED,
    CATEGORY_DRIVER_LOST,
    CATEGORY_COUNT,
};

/* A rule can override the blame, the cause and the advice. */
struct category_traits {
    const char *name;
    enum blame blame;
    enum cause cause; /* unknown: it follows from the blame, and from whether the process died */
    const char *advice;
    bool is_of_a_host;    /* one machine can do this to all of its ranks at once */
    bool messages_differ; /* under one rule, another message is another problem */
};

extern const char *const cause_names[CAUSE_COUNT];
extern const char *const blame_names[BLAME_COUNT];
extern const struct category_traits categories[CATEGORY_COUNT];
