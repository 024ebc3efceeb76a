/* Prometheus's text format. */
#pragma once

#include "api/http/http.h"
#include "store/base/histogram.h"

/* Each family is begun once, and its samples follow it. */
void family_begin(struct buffer *out, const char *name, const char *type, const char *help);

/* A NULL value is written as an empty one. */
void sample_write(struct buffer *out, const char *name, const struct pair *labels, size_t count,
                  double value);

/* A family with one sample and no labels. */
void single_write(struct buffer *out, const char *name, const char *type, const char *help,
                  double value);

/* In seconds. */
void histogram_write(struct buffer *out, const char *name, const struct pair *labels, size_t count,
                     const struct histogram *histogram);
