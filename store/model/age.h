/* How old a record or a report is, as retention sees it. */
#pragma once

#include "store/model/record.h"

/* A later time comes from a wrong clock. It is stored and shown, but nothing is reckoned from it.
 */
int64_t latest_credible_time(int64_t now);

/* The latest time in its history, which it must have been read with. */
int64_t record_last_heard(const struct record *record, int64_t now);

/* The latest time that it speaks of; 0 if it cannot be old. */
int64_t report_latest_time(const struct report *report);

/* The id of the record that this one belongs to, or NULL. */
const char *owner_id(const struct kind *kind, const struct value *values, struct arena *arena);
const struct kind *owner_kind(const struct kind *kind, const struct value *values);
