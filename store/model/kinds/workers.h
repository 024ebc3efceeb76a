/* A Train worker. It is only ever reported as part of its attempt. */
#pragma once

#include "store/model/record.h"

extern const struct kind worker_kind;

// clang-format off
#define WORKER_FIELDS(F) \
    F(WORKER_RUN_ID, "run_id", TYPE_TEXT, IS_LINK | IS_DERIVED) \
    F(WORKER_ATTEMPT_ID, "attempt_id", TYPE_TEXT, IS_LINK | IS_DERIVED) \
    F(WORKER_WORLD_RANK, "world_rank", TYPE_INT, IS_BRIEF) \
    F(WORKER_LOCAL_RANK, "local_rank", TYPE_INT) \
    F(WORKER_NODE_RANK, "node_rank", TYPE_INT) \
    F(WORKER_ACTOR_ID, "actor_id", TYPE_HEX, IS_LINK | IS_ABRIDGED) \
    F(WORKER_NODE_ID, "node_id", TYPE_HEX, IS_LINK | IS_ABRIDGED) \
    F(WORKER_NODE_IP, "node_ip", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(WORKER_PID, "pid", TYPE_INT, IS_BRIEF) \
    F(WORKER_GPU_IDS, "gpu_ids", TYPE_JSON, IS_BRIEF) \
    F(WORKER_RESOURCES, "resources", TYPE_JSON) \
    F(WORKER_LOG_FILE_PATH, "log_file_path", TYPE_TEXT) \
    F(WORKER_PROCESS_STATS, "process_stats", TYPE_JSON) \
    F(WORKER_GPUS, "gpus", TYPE_JSON)
// clang-format on
FIELD_CONSTANTS(WORKER);

struct value worker_id(const char *attempt_id, int64_t rank, struct arena *arena);

/* Gives a report on a worker its identity and its times, from the attempt's that carried it. */
void worker_join_attempt(struct report *worker, const struct report *attempt, struct arena *arena);
