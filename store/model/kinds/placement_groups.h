#pragma once

#include "store/model/record.h"

extern const struct kind placement_group_kind;

// clang-format off
#define GROUP_FIELDS(F) \
    F(GROUP_NAME, "name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME) \
    F(GROUP_JOB_ID, "job_id", TYPE_HEX, IS_BRIEF | IS_LINK) \
    F(GROUP_IS_DETACHED, "is_detached", TYPE_BOOL, IS_BRIEF) \
    F(GROUP_BUNDLES, "bundles", TYPE_JSON) \
    F(GROUP_STATS, "stats", TYPE_JSON) \
    F(GROUP_STRATEGY, "strategy", TYPE_WORD) \
    F(GROUP_RAY_NAMESPACE, "ray_namespace", TYPE_TEXT) \
    F(GROUP_CREATOR_ACTOR_ID, "creator_actor_id", TYPE_HEX) \
    F(GROUP_SCHEDULING_STATE, "scheduling_state", TYPE_WORD) \
    F(GROUP_SCHEDULING_ATTEMPT, "scheduling_attempt", TYPE_INT) \
    F(GROUP_HIGHEST_RETRY_DELAY_MS, "highest_retry_delay_ms", TYPE_REAL) \
    F(GROUP_BUNDLE_PLACEMENTS, "bundle_placements", TYPE_JSON)
// clang-format on
FIELD_CONSTANTS(GROUP);
