/* A job is a submission with the drivers it started, or one driver that was not submitted. Its own
 * reports are the submission's. */
#pragma once

#include "store/model/diagnosed.h"

extern const struct kind job_kind;

// clang-format off
#define JOB_FIELDS(F) \
    F(JOB_TYPE, "type", TYPE_WORD, IS_BRIEF | IS_DERIVED) \
    F(JOB_SUBMISSION_ID, "submission_id", TYPE_TEXT, IS_DERIVED) \
    F(JOB_JOB_ID, "job_id", TYPE_HEX, IS_BRIEF | IS_DERIVED) \
    F(JOB_JOB_IDS, "job_ids", TYPE_JSON, IS_DERIVED | IS_SEARCHED) \
    F(JOB_ENTRYPOINT, "entrypoint", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(JOB_MESSAGE, "message", TYPE_TEXT, IS_SEARCHED, MERGE_WITH_STATUS) \
    F(JOB_ERROR_TYPE, "error_type", TYPE_WORD, IS_SEARCHED, MERGE_WITH_STATUS) \
    F(JOB_DRIVER_EXIT_CODE, "driver_exit_code", TYPE_INT, 0, MERGE_WITH_STATUS) \
    F(JOB_DRIVER_PID, "driver_pid", TYPE_INT, IS_DERIVED) \
    F(JOB_DRIVER_IP_ADDRESS, "driver_ip_address", TYPE_TEXT, IS_DERIVED) \
    F(JOB_DRIVER_NODE_ID, "driver_node_id", TYPE_HEX) \
    F(JOB_DRIVER_AGENT_HTTP_ADDRESS, "driver_agent_http_address", TYPE_TEXT) \
    F(JOB_METADATA, "metadata", TYPE_JSON) \
    F(JOB_RUNTIME_ENV, "runtime_env", TYPE_JSON) \
    F(JOB_FAILURE, "failure", TYPE_JSON, IS_DERIVED) \
    F(JOB_FAILURE_CAUSE, "failure_cause", TYPE_TEXT, IS_DERIVED) \
    F(JOB_FAILURE_SIGNATURE, "failure_signature", TYPE_TEXT, IS_DERIVED) \
    F(JOB_ENTRYPOINT_RESOURCES, "entrypoint_resources", TYPE_JSON) \
    DIAGNOSIS_FIELDS(F, JOB)
// clang-format on
FIELD_CONSTANTS(JOB);

/* Whether it has reports of its own, rather than only its drivers'. */
bool job_was_submitted(const struct record *job);

/* Makes the job's history restate its drivers, which come sorted by id and with their histories. */
void job_adopt_drivers(struct record *job, const struct record *drivers, size_t count,
                       struct arena *arena);
