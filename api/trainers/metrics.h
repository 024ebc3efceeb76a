/* The numbers that a trainer reported at once. Those in nested dicts have names like "val/loss". */
#pragma once

#include <stdint.h>

#include "store/base/arena.h"
#include "store/base/json_writer.h"

enum { MAX_METRIC_DEPTH = 8 };

struct reported_metric {
    const char *name;
    double value;
};

/* All zeroes is none. */
struct metrics {
    struct reported_metric *items;
    size_t count;
};

/* As it is stored: valid UTF-8, without secrets. NULL if it is empty or too long. */
const char *metric_name(const char *text, size_t size, struct arena *arena);

/* One that metric_name() refuses, or that is one too many, is left out. */
void metrics_add(struct metrics *metrics, const struct buffer *name, double value,
                 struct arena *arena);

/* The metric `step`, else `global_step`, else the fallback. */
int64_t metrics_step(const struct metrics *metrics, int64_t fallback);

/* A JSON object. */
const char *metrics_to_json(const struct metrics *metrics, struct arena *arena);

/* Valid UTF-8, without secrets. */
const char *text_fit_to_store(const char *text, size_t size, struct arena *arena);
