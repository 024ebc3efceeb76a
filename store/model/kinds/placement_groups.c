#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
                                      GROUP_FIELDS(FIELD_ROW)};

static const struct state states[] = {
    {"PENDING", 0}, {"PREPARED", 1}, {"CREATED", 1}, {"RESCHEDULING", 1}, {"REMOVED", RANK_ENDED}};

/* Its job's end is no evidence: it may be detached, or belong to an actor that is. */
static const struct rule rules[] = {CLUSTER_RULES("REMOVED", "Removed")};

const struct kind placement_group_kind = {
    .name = "placement_groups",
    .singular = "placement group",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .timed_by_reports = true,
    .job_field = GROUP_JOB_ID,
};
