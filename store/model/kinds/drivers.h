/* A driver is what Ray calls a job internally: one process that called ray.init(). Users see it as
 * part of a job. It is a record of its own because not every report on it names its submission. */
#pragma once

#include "store/model/record.h"

extern const struct kind driver_kind;

// clang-format off
#define DRIVER_FIELDS(F) \
    F(DRIVER_JOB, "job", TYPE_TEXT, IS_LINK | IS_DERIVED | IS_HIDDEN) \
    F(DRIVER_SUBMISSION_ID, "submission_id", TYPE_TEXT) \
    F(DRIVER_PID, "driver_pid", TYPE_INT) \
    F(DRIVER_IP_ADDRESS, "driver_ip_address", TYPE_TEXT) \
    F(DRIVER_ENTRYPOINT, "entrypoint", TYPE_TEXT) \
    F(DRIVER_METADATA, "metadata", TYPE_JSON) \
    F(DRIVER_RUNTIME_ENV, "runtime_env", TYPE_JSON) \
    F(DRIVER_RUNTIME_ENV_INFO, "runtime_env_info", TYPE_JSON, IS_COMPRESSED) \
    F(DRIVER_NODE_ID, "driver_node_id", TYPE_HEX)
// clang-format on
FIELD_CONSTANTS(DRIVER);

/* Copies the id, unless it is NULL, empty or too long to be one. */
void driver_link_submission(struct report *driver, const char *submission_id, struct arena *arena);
