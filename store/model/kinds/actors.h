#pragma once

#include "store/model/record.h"

extern const struct kind actor_kind;

// clang-format off
#define ACTOR_FIELDS(F) \
    F(ACTOR_CLASS_NAME, "class_name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME) \
    F(ACTOR_NAME, "name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(ACTOR_JOB_ID, "job_id", TYPE_HEX, IS_BRIEF | IS_LINK) \
    F(ACTOR_NODE_ID, "node_id", TYPE_HEX, IS_LINK | IS_ABRIDGED) \
    F(ACTOR_PID, "pid", TYPE_INT, IS_BRIEF) \
    F(ACTOR_PLACEMENT_GROUP_ID, "placement_group_id", TYPE_HEX) \
    F(ACTOR_RAY_NAMESPACE, "ray_namespace", TYPE_TEXT) \
    F(ACTOR_IS_DETACHED, "is_detached", TYPE_BOOL) \
    F(ACTOR_REPR_NAME, "repr_name", TYPE_TEXT, IS_SEARCHED) \
    F(ACTOR_NUM_RESTARTS, "num_restarts", TYPE_INT, 0, MERGE_GREATEST) \
    F(ACTOR_EXIT_DETAIL, "exit_detail", TYPE_TEXT, IS_SEARCHED, MERGE_WITH_STATUS) \
    F(ACTOR_REQUIRED_RESOURCES, "required_resources", TYPE_JSON, IS_COMPRESSED) \
    F(ACTOR_LABELS, "labels", TYPE_JSON) \
    F(ACTOR_LABEL_SELECTOR, "label_selector", TYPE_JSON) \
    F(ACTOR_SERIALIZED_RUNTIME_ENV, "serialized_runtime_env", TYPE_TEXT, IS_COMPRESSED) \
    F(ACTOR_DEATH_CAUSE, "death_cause", TYPE_JSON, IS_COMPRESSED, MERGE_WITH_STATUS) \
    F(ACTOR_WORKER_ID, "worker_id", TYPE_HEX) \
    F(ACTOR_IP_ADDRESS, "ip_address", TYPE_TEXT) \
    F(ACTOR_PORT, "port", TYPE_INT) \
    F(ACTOR_CALL_SITE, "call_site", TYPE_TEXT)
// clang-format on
FIELD_CONSTANTS(ACTOR);
