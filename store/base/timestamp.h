/* Times and durations. Both are int64_t nanoseconds; a time counts from 1970, in UTC. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "store/base/buffer.h"
#include "store/base/error.h"

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* The year 2200. Below it, adding a duration to a time cannot overflow. */
#define TIME_MAX (INT64_C(7258118400) * SECOND)
#define DURATION_MAX (20000 * DAY)

int64_t time_now(void);

/* For measuring: it never steps back, and its zero means nothing. */
int64_t time_monotonic(void);

/* As pthread_cond_wait(), but false once time_monotonic() has reached the deadline. */
bool time_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline);

/* RFC 3339, always with nine fraction digits, so that times sort as text. */
void time_put(struct buffer *out, int64_t time);

/* Reads RFC 3339, or a date, which means its midnight in UTC. */
bool time_parse(const char *text, int64_t *time);

/* Converts a count of `unit`s, unless it is negative or past TIME_MAX. */
bool time_from_units(int64_t count, int64_t unit, int64_t *time);

/* The same for Python's seconds, which it keeps to their last bit. */
bool time_from_seconds(double seconds, int64_t *time);

/* Reads "250ms", "30s", "10m", "1.5h", "90d" or "0". */
bool duration_parse(const char *text, int64_t *duration);

/* Fails, naming DURATION_MAX, if the text is a duration beyond it. Any other text passes. */
bool duration_check_length(const char *text, struct error *err);

/* Never negative. */
double seconds_between(int64_t from, int64_t to);
