/* One of the processes that Ray calls workers, drivers included, with the last figures seen of it.
 */
#pragma once

#include "store/model/record.h"

extern const struct kind process_kind;

// clang-format off
#define PROCESS_FIELDS(F) \
    F(PROCESS_WORKER_TYPE, "worker_type", TYPE_WORD, IS_BRIEF | IS_NAME) \
    F(PROCESS_PID, "pid", TYPE_INT, IS_BRIEF) \
    F(PROCESS_IP, "ip", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(PROCESS_NODE_ID, "node_id", TYPE_HEX, IS_LINK | IS_ABRIDGED) \
    F(PROCESS_JOB_ID, "job_id", TYPE_HEX, IS_BRIEF | IS_LINK) \
    F(PROCESS_ACTOR_ID, "actor_id", TYPE_HEX) \
    F(PROCESS_LANGUAGE, "language", TYPE_WORD) \
    F(PROCESS_EXIT_TYPE, "exit_type", TYPE_WORD, IS_BRIEF | IS_SEARCHED) \
    F(PROCESS_EXIT_DETAIL, "exit_detail", TYPE_TEXT, IS_SEARCHED) \
    F(PROCESS_LAUNCH_TIME, "launch_time", TYPE_TIME) \
    F(PROCESS_LAUNCHED_TIME, "launched_time", TYPE_TIME) \
    F(PROCESS_CPU_PERCENT, "cpu_percent", TYPE_REAL, 0, MERGE_REPLACE) \
    F(PROCESS_CMDLINE, "cmdline", TYPE_JSON) \
    F(PROCESS_CPU_TIMES, "cpu_times", TYPE_JSON) \
    F(PROCESS_MEMORY_INFO, "memory_info", TYPE_JSON) \
    F(PROCESS_CORE_WORKER_STATS, "core_worker_stats", TYPE_JSON) \
    F(PROCESS_MEMORY_USED_BYTES, "memory_used_bytes", TYPE_INT)
// clang-format on
FIELD_CONSTANTS(PROCESS);
