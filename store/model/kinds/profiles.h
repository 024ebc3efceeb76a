/* One event's worth of a task's profile spans. A long task adds some every second, so each is a
 * record of its own, written once, and the task's row stays small. */
#pragma once

#include "store/model/record.h"

extern const struct kind profile_kind;

// clang-format off
#define PROFILE_FIELDS(F) \
    F(PROFILE_TASK_ID, "task_id", TYPE_HEX, IS_LINK) \
    F(PROFILE_ATTEMPT_NUMBER, "attempt_number", TYPE_INT) \
    F(PROFILE_JOB_ID, "job_id", TYPE_HEX) \
    F(PROFILE_EVENTS, "profile_events", TYPE_JSON, IS_COMPRESSED)
// clang-format on
FIELD_CONSTANTS(PROFILE);

/* Gives a report its id, from its task and its spans, and its start, from the first of them. */
void profile_identify(struct report *report, int64_t first_span_time, struct arena *arena);
