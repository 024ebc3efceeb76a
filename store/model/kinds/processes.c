/* One of the processes that Ray calls workers, drivers included, with the last figures seen of it.
 */
#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {
    COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
    [PROCESS_WORKER_TYPE] = {"worker_type", TYPE_WORD, IS_BRIEF | IS_NAME},
    [PROCESS_PID] = {"pid", TYPE_INT, IS_BRIEF},
    [PROCESS_IP] = {"ip", TYPE_TEXT, IS_BRIEF | IS_SEARCHED},
    [PROCESS_NODE_ID] = {"node_id", TYPE_HEX, IS_LINK | IS_ABRIDGED},
    [PROCESS_JOB_ID] = {"job_id", TYPE_HEX, IS_BRIEF | IS_LINK},
    [PROCESS_ACTOR_ID] = {"actor_id", TYPE_HEX},
    [PROCESS_LANGUAGE] = {"language", TYPE_WORD},
    [PROCESS_EXIT_TYPE] = {"exit_type", TYPE_WORD, IS_BRIEF | IS_SEARCHED},
    [PROCESS_EXIT_DETAIL] = {"exit_detail", TYPE_TEXT, IS_SEARCHED},
    [PROCESS_LAUNCH_TIME] = {"launch_time", TYPE_TIME},
    [PROCESS_LAUNCHED_TIME] = {"launched_time", TYPE_TIME},
    [PROCESS_CPU_PERCENT] = {"cpu_percent", TYPE_REAL, 0, MERGE_REPLACE},
    [PROCESS_CMDLINE] = {"cmdline", TYPE_JSON},
    [PROCESS_CPU_TIMES] = {"cpu_times", TYPE_JSON},
    [PROCESS_MEMORY_INFO] = {"memory_info", TYPE_JSON},
    [PROCESS_CORE_WORKER_STATS] = {"core_worker_stats", TYPE_JSON},
};

static const struct state states[] = {{"ALIVE", 0}, {"DEAD", RANK_ENDED}};

static const struct rule rules[] = {
    CLUSTER_RULES("DEAD", "Process died"),
    {"node_died", &node_kind, PROCESS_NODE_ID, "DEAD", "Process died because its node died."},
};

const struct kind process_kind = {
    .name = "processes",
    .singular = "process",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .keeps = KEEP_MERGED,
    .job_field = PROCESS_JOB_ID,
    .group_field = PROCESS_WORKER_TYPE,
    .detail_field = PROCESS_EXIT_DETAIL,
};
