/* How long requests took to answer, for each route's pattern. */
#pragma once

#include <pthread.h>

#include "api/http/call.h"
#include "store/base/histogram.h"

enum { MAX_TIMED_ROUTES = 128 };

struct request_times {
    pthread_mutex_t mutex;
    struct {
        const struct route *route; /* NULL for requests that had none */
        struct histogram times;
    } routes[MAX_TIMED_ROUTES];
    size_t count;
};

/* Both do nothing if `times` is NULL. */
void request_times_add(struct request_times *times, const struct route *route, int64_t duration);
void request_times_write(struct request_times *times, struct buffer *out);
