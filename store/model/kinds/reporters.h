/* Whoever reports progress: a Ray Train worker's actor, or else an attempt or a run. Its record
 * sums up its points for the run's analysis. Users never see it. */
#pragma once

#include "store/model/record.h"

extern const struct kind reporter_kind;

/* Reporters, series and checkpoints all start with these, which say whose they are. */
enum { PROGRESS_RUN_ID = COMMON_FIELD_COUNT, PROGRESS_ATTEMPT_ID, PROGRESS_ACTOR_ID };

// clang-format off
#define PROGRESS_FIELDS(F, KIND) \
    F(KIND##_RUN_ID, "run_id", TYPE_TEXT, IS_BRIEF | IS_LINK) \
    F(KIND##_ATTEMPT_ID, "attempt_id", TYPE_TEXT, IS_NAME) \
    F(KIND##_ACTOR_ID, "actor_id", TYPE_HEX)

#define REPORTER_FIELDS(F) \
    PROGRESS_FIELDS(F, REPORTER) \
    F(REPORTER_FEED, "feed", TYPE_TEXT, IS_DERIVED | IS_HIDDEN) \
    F(REPORTER_LAST_TIME, "last_time", TYPE_TIME, IS_DERIVED | IS_HIDDEN, MERGE_GREATEST) \
    F(REPORTER_DIGEST, "digest", TYPE_TEXT, IS_DERIVED | IS_HIDDEN) \
    F(REPORTER_UNWATCHED, "unwatched", TYPE_TEXT, IS_HIDDEN)
// clang-format on
FIELD_CONSTANTS(REPORTER);
