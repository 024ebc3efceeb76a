/* A cluster is one lifetime of a Ray cluster. Nothing reports its end: that is always concluded. */
#pragma once

#include "store/model/record.h"

extern const struct kind cluster_kind;

// clang-format off
#define CLUSTER_FIELDS(F) \
    F(CLUSTER_NAME, "name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME) \
    F(CLUSTER_LAST_EVENT_TIME, "last_event_time", TYPE_TIME, IS_BRIEF, MERGE_GREATEST) \
    F(CLUSTER_RAY_VERSION, "ray_version", TYPE_TEXT, IS_BRIEF) \
    F(CLUSTER_RAY_COMMIT, "ray_commit", TYPE_TEXT) \
    F(CLUSTER_TEAM, "team", TYPE_TEXT, IS_NAME, MERGE_REPLACE)
// clang-format on
FIELD_CONSTANTS(CLUSTER);

/* How Ray begins the state_message of a node that was told to stop, and did not fail. */
#define ORDERLY_DEATH "Expected termination"

/* Whether the report shows that its cluster was in use at its time. */
bool report_shows_activity(const struct report *report);

/* The report on a cluster, without any time that only a wrong clock can have given it. */
struct report cluster_credible_report(const struct report *report, int64_t now,
                                      struct arena *arena);

/* That the cluster was in use from `first` to `last`. */
struct report cluster_activity(const char *cluster, int64_t first, int64_t last,
                               struct arena *arena);

/* That it belongs to the team; to none, for "". */
struct report cluster_of_team(const struct record *cluster, const char *team, struct arena *arena);
