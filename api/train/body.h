/* The bodies of the write API, as reports that still lack their time and perhaps their identity. */
#pragma once

#include "api/json/secrets.h"
#include "store/base/error.h"
#include "store/model/report.h"

enum body_type { BODY_RUN, BODY_ATTEMPT, BODY_ABORT, BODY_LEASE };

struct train_body {
    struct report run;
    struct report attempt;
    struct report *workers;
    size_t worker_count;

    bool has_v1_keys;     /* run_status, start_time_ms, end_time_ms */
    bool has_native_keys; /* status, start_time, end_time */
    bool has_attempt;     /* a run's body gave resources or workers */
    bool graceful;
};

/* Errors name the path of the field. An empty body is an empty object. */
bool train_body_parse(struct train_body *body, enum body_type type, const char *text, size_t size,
                      const struct kept_env *kept, struct arena *arena, struct error *err);
