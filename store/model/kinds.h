/* Every kind, and the positions of its fields. Each is described in kinds/. */
#pragma once

#include "store/model/record.h"

extern const struct kind cluster_kind, node_kind, driver_kind, job_kind, actor_kind, run_kind,
    attempt_kind, worker_kind, profile_kind, task_kind, trial_kind, unparsed_kind,
    placement_group_kind, process_kind, object_kind, feed_kind, bookmark_kind;

/* In the order of export. */
extern const struct kind *const all_kinds[];
extern const size_t kind_count;

size_t kind_index(const struct kind *kind);
const struct kind *kind_named(const char *name);

/* The kind under which users find a record: a driver is part of a job, a profile of a task. */
const struct kind *kind_shown_as(const struct kind *kind);

enum {
    CLUSTER_NAME = COMMON_FIELD_COUNT,
    CLUSTER_LAST_EVENT_TIME,
    CLUSTER_RAY_VERSION,
    CLUSTER_RAY_COMMIT
};

/* Whether the report shows that its cluster was in use at its time. */
bool report_shows_activity(const struct report *report);

/* That the cluster was in use from `first` to `last`. */
struct report cluster_activity(const char *cluster, int64_t first, int64_t last,
                               struct arena *arena);

enum {
    NODE_IP = COMMON_FIELD_COUNT,
    NODE_NAME,
    NODE_IS_HEAD,
    NODE_STATE_MESSAGE,
    NODE_RESOURCES_TOTAL,
    NODE_LABELS,
    NODE_DEATH_INFO,
    NODE_HOSTNAME,
};

enum {
    DRIVER_JOB = COMMON_FIELD_COUNT,
    DRIVER_SUBMISSION_ID,
    DRIVER_PID,
    DRIVER_IP_ADDRESS,
    DRIVER_ENTRYPOINT,
    DRIVER_METADATA,
    DRIVER_RUNTIME_ENV,
    DRIVER_RUNTIME_ENV_INFO,
    DRIVER_NODE_ID,
};

/* Copies the id, unless it is NULL, empty or too long to be one. */
void driver_link_submission(struct report *driver, const char *submission_id, struct arena *arena);

enum {
    JOB_TYPE = COMMON_FIELD_COUNT,
    JOB_SUBMISSION_ID,
    JOB_JOB_ID,
    JOB_JOB_IDS,
    JOB_ENTRYPOINT,
    JOB_MESSAGE,
    JOB_ERROR_TYPE,
    JOB_DRIVER_EXIT_CODE,
    JOB_DRIVER_PID,
    JOB_DRIVER_IP_ADDRESS,
    JOB_DRIVER_NODE_ID,
    JOB_DRIVER_AGENT_HTTP_ADDRESS,
    JOB_METADATA,
    JOB_RUNTIME_ENV,
    JOB_FAILURE,
    JOB_FAILURE_CAUSE,
    JOB_FAILURE_SIGNATURE,
};

/* Whether it has reports of its own, rather than only its drivers'. */
bool job_was_submitted(const struct record *job);

/* Makes the job's history restate its drivers, which come sorted by id and with their histories. */
void job_adopt_drivers(struct record *job, const struct record *drivers, size_t count,
                       struct arena *arena);

enum {
    ACTOR_CLASS_NAME = COMMON_FIELD_COUNT,
    ACTOR_NAME,
    ACTOR_JOB_ID,
    ACTOR_NODE_ID,
    ACTOR_PID,
    ACTOR_PLACEMENT_GROUP_ID,
    ACTOR_RAY_NAMESPACE,
    ACTOR_IS_DETACHED,
    ACTOR_REPR_NAME,
    ACTOR_NUM_RESTARTS,
    ACTOR_EXIT_DETAIL,
    ACTOR_REQUIRED_RESOURCES,
    ACTOR_LABELS,
    ACTOR_LABEL_SELECTOR,
    ACTOR_SERIALIZED_RUNTIME_ENV,
    ACTOR_DEATH_CAUSE,
    ACTOR_WORKER_ID,
    ACTOR_IP_ADDRESS,
    ACTOR_PORT,
    ACTOR_CALL_SITE,
};

enum {
    RUN_NAME = COMMON_FIELD_COUNT,
    RUN_JOB_ID,
    RUN_CONTROLLER_ACTOR_ID,
    RUN_STATUS_DETAIL,
    RUN_LABELS,
    RUN_LEASE,
    RUN_HEARTBEAT_TIME,
    RUN_RAY_TRAIN_VERSION,
    RUN_SCHEMA_VERSION,
    RUN_CONTROLLER_LOG_FILE_PATH,
    RUN_DATASETS,
    RUN_FRAMEWORK_VERSIONS,
    RUN_SETTINGS,
    RUN_PANELS,
    RUN_WORKER_PANELS,
    RUN_FAILURE,
    RUN_FAILURE_CAUSE,
    RUN_FAILURE_SIGNATURE,
    RUN_RESTARTS,
    RUN_GOODPUT,
    RUN_INITIALIZING,
    RUN_SCHEDULING,
    RUN_RUNNING,
    RUN_RESTARTING,
    RUN_GPUS,
    RUN_GPU_HOURS,
    RUN_CPU_HOURS,
    RUN_RESOURCE_HOURS,
    RUN_FAILED_GPU_HOURS,
    RUN_FAILED_CPU_HOURS,
    RUN_FAILED_RESOURCE_HOURS,
    RUN_GROUP_START_TIME,
    RUN_GROUP_SHUTDOWN_TIME,
    RUN_COUNTED_UNTIL,
    RUN_INITIALIZING_RATE,
    RUN_SCHEDULING_RATE,
    RUN_RUNNING_RATE,
    RUN_RESTARTING_RATE,
    RUN_GPU_RATE,
    RUN_CPU_RATE,
    RUN_RESOURCE_RATE,
};

/* In nanoseconds; 0 if it has none. */
int64_t run_lease(const struct record *run);

enum {
    ATTEMPT_RUN_ID = COMMON_FIELD_COUNT,
    ATTEMPT_STATUS_DETAIL,
    ATTEMPT_RAY_TRAIN_VERSION,
    ATTEMPT_SCHEMA_VERSION,
    ATTEMPT_RESOURCES,
    ATTEMPT_GROUP_START_TIME,
    ATTEMPT_GROUP_SHUTDOWN_TIME,
    ATTEMPT_FAILURE,
    ATTEMPT_FAILURE_CAUSE,
    ATTEMPT_FAILURE_SIGNATURE,
    ATTEMPT_FAILURE_NODE_ID,
    ATTEMPT_FAILURE_NODE_IP,
    ATTEMPT_FAILED_GPU_HOURS,
    ATTEMPT_RESTART_CAUSE,
};

enum {
    WORKER_RUN_ID = COMMON_FIELD_COUNT,
    WORKER_ATTEMPT_ID,
    WORKER_WORLD_RANK,
    WORKER_LOCAL_RANK,
    WORKER_NODE_RANK,
    WORKER_ACTOR_ID,
    WORKER_NODE_ID,
    WORKER_NODE_IP,
    WORKER_PID,
    WORKER_GPU_IDS,
    WORKER_RESOURCES,
    WORKER_LOG_FILE_PATH,
    WORKER_PROCESS_STATS,
    WORKER_GPUS,
};

/* Gives a report on a worker its identity and its times, from the attempt's that carried it. */
void worker_join_attempt(struct report *worker, const struct report *attempt, struct arena *arena);

enum {
    TASK_TASK_ID = COMMON_FIELD_COUNT,
    TASK_ATTEMPT_NUMBER,
    TASK_FUNC_OR_CLASS_NAME,
    TASK_TYPE,
    TASK_LANGUAGE,
    TASK_JOB_ID,
    TASK_ACTOR_ID,
    TASK_PARENT_TASK_ID,
    TASK_PLACEMENT_GROUP_ID,
    TASK_NODE_ID,
    TASK_WORKER_ID,
    TASK_WORKER_PID,
    TASK_CREATION_TIME,
    TASK_ERROR_TYPE,
    TASK_ERROR_MESSAGE,
    TASK_IS_DEBUGGER_PAUSED,
    TASK_STDOUT_FILE,
    TASK_STDOUT_START,
    TASK_STDOUT_END,
    TASK_STDERR_FILE,
    TASK_STDERR_START,
    TASK_STDERR_END,
    TASK_REQUIRED_RESOURCES,
    TASK_LABELS,
    TASK_LABEL_SELECTOR,
    TASK_RUNTIME_ENV_INFO,
    TASK_NAME,
    TASK_CALL_SITE,
};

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

enum {
    PROFILE_TASK_ID = COMMON_FIELD_COUNT,
    PROFILE_ATTEMPT_NUMBER,
    PROFILE_JOB_ID,
    PROFILE_EVENTS,
};

/* Gives a report its id, from its task and its spans, and its start, from the first of them. */
void profile_identify(struct report *report, int64_t first_span_time, struct arena *arena);

enum {
    TRIAL_EXPERIMENT = COMMON_FIELD_COUNT,
    TRIAL_TRAINABLE_NAME,
    TRIAL_EXPERIMENT_TAG,
    TRIAL_RESUME_STATUS,
    TRIAL_NUM_FAILURES,
    TRIAL_ERROR_FILENAME,
    TRIAL_STATE_VERSION,
    TRIAL_CONFIG,
    TRIAL_LAST_RESULT,
};

enum { UNPARSED_SOURCE_TYPE = COMMON_FIELD_COUNT, UNPARSED_REASON, UNPARSED_SIZE, UNPARSED_TEXT };

enum {
    GROUP_NAME = COMMON_FIELD_COUNT,
    GROUP_JOB_ID,
    GROUP_IS_DETACHED,
    GROUP_BUNDLES,
    GROUP_STATS,
};

enum {
    PROCESS_WORKER_TYPE = COMMON_FIELD_COUNT,
    PROCESS_PID,
    PROCESS_IP,
    PROCESS_NODE_ID,
    PROCESS_JOB_ID,
    PROCESS_ACTOR_ID,
    PROCESS_LANGUAGE,
    PROCESS_EXIT_TYPE,
    PROCESS_EXIT_DETAIL,
    PROCESS_LAUNCH_TIME,
    PROCESS_LAUNCHED_TIME,
    PROCESS_CPU_PERCENT,
    PROCESS_CMDLINE,
    PROCESS_CPU_TIMES,
    PROCESS_MEMORY_INFO,
    PROCESS_CORE_WORKER_STATS,
};

enum {
    OBJECT_OBJECT_ID = COMMON_FIELD_COUNT,
    OBJECT_OBJECT_SIZE,
    OBJECT_REFERENCE_TYPE,
    OBJECT_TYPE,
    OBJECT_PID,
    OBJECT_IP,
    OBJECT_JOB_ID,
    OBJECT_ATTEMPT_NUMBER,
    OBJECT_CALL_SITE,
};

enum {
    FEED_TYPE = COMMON_FIELD_COUNT,
    FEED_COLLECTOR,
    FEED_LAST_HEARD_TIME,
    FEED_BRINGS_TASKS,
    FEED_MISSING,
};

enum {
    BOOKMARK_FILE = COMMON_FIELD_COUNT,
    BOOKMARK_BYTE_OFFSET,
    BOOKMARK_LINE_COUNT,
    BOOKMARK_TAIL_HASH,
};
