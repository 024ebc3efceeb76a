/* One attempt of a task. Its owner and its executor each report a part, on their own clocks, so
 * Ray takes the highest state rather than the latest. */
#pragma once

#include "store/model/record.h"

extern const struct kind task_kind;

// clang-format off
#define TASK_FIELDS(F) \
    F(TASK_TASK_ID, "task_id", TYPE_HEX, IS_LINK) \
    F(TASK_ATTEMPT_NUMBER, "attempt_number", TYPE_INT) \
    F(TASK_FUNC_OR_CLASS_NAME, "func_or_class_name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME) \
    F(TASK_TYPE, "type", TYPE_WORD) \
    F(TASK_LANGUAGE, "language", TYPE_WORD) \
    F(TASK_JOB_ID, "job_id", TYPE_HEX, IS_BRIEF | IS_LINK) \
    F(TASK_ACTOR_ID, "actor_id", TYPE_HEX, IS_LINK | IS_ABRIDGED) \
    F(TASK_PARENT_TASK_ID, "parent_task_id", TYPE_HEX) \
    F(TASK_PLACEMENT_GROUP_ID, "placement_group_id", TYPE_HEX) \
    F(TASK_NODE_ID, "node_id", TYPE_HEX, IS_LINK | IS_ABRIDGED) \
    F(TASK_WORKER_ID, "worker_id", TYPE_HEX) \
    F(TASK_WORKER_PID, "worker_pid", TYPE_INT) \
    F(TASK_CREATION_TIME, "creation_time", TYPE_TIME, IS_DERIVED, MERGE_LEAST) \
    F(TASK_ERROR_TYPE, "error_type", TYPE_WORD, IS_BRIEF | IS_SEARCHED) \
    F(TASK_ERROR_MESSAGE, "error_message", TYPE_TEXT, IS_SEARCHED) \
    F(TASK_IS_DEBUGGER_PAUSED, "is_debugger_paused", TYPE_BOOL, 0, MERGE_REPLACE) \
    F(TASK_STDOUT_FILE, "stdout_file", TYPE_TEXT) \
    F(TASK_STDOUT_START, "stdout_start", TYPE_INT) \
    F(TASK_STDOUT_END, "stdout_end", TYPE_INT) \
    F(TASK_STDERR_FILE, "stderr_file", TYPE_TEXT) \
    F(TASK_STDERR_START, "stderr_start", TYPE_INT) \
    F(TASK_STDERR_END, "stderr_end", TYPE_INT) \
    F(TASK_REQUIRED_RESOURCES, "required_resources", TYPE_JSON, IS_COMPRESSED) \
    F(TASK_LABELS, "labels", TYPE_JSON) \
    F(TASK_LABEL_SELECTOR, "label_selector", TYPE_JSON) \
    F(TASK_RUNTIME_ENV_INFO, "runtime_env_info", TYPE_JSON, IS_COMPRESSED) \
    F(TASK_NAME, "name", TYPE_TEXT, IS_SEARCHED) \
    F(TASK_CALL_SITE, "call_site", TYPE_TEXT) \
    F(TASK_OPERATOR_ID, "operator_id", TYPE_TEXT, IS_LINK | IS_DERIVED)
// clang-format on
FIELD_CONSTANTS(TASK);

// clang-format off
/* Ranked by Ray's TaskStatus number, except that no open state outranks an end. */
#define TASK_STATES \
    {"NIL", 0}, \
    {"PENDING_ARGS_AVAIL", 1}, \
    {"PENDING_NODE_ASSIGNMENT", 2}, \
    {"PENDING_OBJ_STORE_MEM_AVAIL", 3}, \
    {"PENDING_ARGS_FETCH", 4}, \
    {"SUBMITTED_TO_WORKER", 5}, \
    {"PENDING_ACTOR_TASK_ARGS_FETCH", 6}, \
    {"PENDING_ACTOR_TASK_ORDERING_OR_CONCURRENCY", 7}, \
    {"RUNNING", 8}, \
    {"RUNNING_IN_RAY_GET", 9}, \
    {"RUNNING_IN_RAY_WAIT", 10}, \
    {"FINISHED", RANK_ENDED}, \
    {"FAILED", RANK_ENDED + 1}, \
    {"GETTING_AND_PINNING_ARGS", 13}
// clang-format on

/* Gives a report its id, from its task id and attempt number. */
void task_identify(struct report *report, struct arena *arena);

/* Another report on the same task, from the same feed, that says nothing yet. */
struct report task_report_like(const struct report *other, struct arena *arena);

/* Makes `report` say that the task entered `state` at `time`. */
void task_enter_state(struct report *report, const struct state *state, int64_t time);

/* Ray Data gives each task of an operator this label, with the operator's id. */
#define OPERATOR_LABEL "__data_operator_id"
