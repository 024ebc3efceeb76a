#include "store/model/diagnosis/category.h"

const char *const cause_names[] = {
    "unknown",     "user_error",     "interrupted",   "driver_died", "unschedulable",
    "worker_hung", "worker_crashed", "out_of_memory", "node_died",   "node_preempted",
};

const char *const blame_names[] = {"unknown", "user", "infrastructure"};

// clang-format off
const struct category_traits categories[] = {
    [CATEGORY_UNKNOWN] = {"unknown", BLAME_UNKNOWN, CAUSE_UNKNOWN,
        "Read the last lines of each rank's log, and the system log of its host.",
        .messages_differ = true},
    [CATEGORY_CUDA_OOM] = {"cuda_oom", BLAME_USER, CAUSE_OUT_OF_MEMORY,
        "Lower the batch size or sequence length, or use activation checkpointing or sharding."},
    [CATEGORY_HOST_OOM] = {"host_oom", BLAME_UNKNOWN, CAUSE_OUT_OF_MEMORY,
        "Use fewer data loader workers or hold less data in memory, or give the node more.",
        .is_of_a_host = true},
    [CATEGORY_OBJECT_STORE_FULL] = {"object_store_full", BLAME_USER, CAUSE_OUT_OF_MEMORY,
        "Keep fewer or smaller objects referenced at once, or raise object_store_memory."},
    [CATEGORY_DISK_FULL] = {"disk_full", BLAME_INFRASTRUCTURE, CAUSE_UNKNOWN,
        "Free or enlarge the volume, and keep fewer checkpoints on it.",
        .is_of_a_host = true},
    [CATEGORY_SHM_TOO_SMALL] = {"shm_too_small", BLAME_INFRASTRUCTURE, CAUSE_UNKNOWN,
        "Enlarge /dev/shm, with --shm-size or an emptyDir volume in memory.",
        .is_of_a_host = true},
    [CATEGORY_COLLECTIVE_TIMEOUT] = {"collective_timeout", BLAME_UNKNOWN, CAUSE_WORKER_HUNG,
        "Find what kept a rank from the collective: a stack dump from py-spy or NCCL's flight "
        "recorder shows it."},
    [CATEGORY_NETWORK_ERROR] = {"network_error", BLAME_INFRASTRUCTURE, CAUSE_UNKNOWN,
        "Retry, and if it recurs check the links and interfaces between these hosts.",
        .is_of_a_host = true},
    [CATEGORY_GPU_HARDWARE] = {"gpu_hardware", BLAME_INFRASTRUCTURE, CAUSE_WORKER_CRASHED,
        "Drain the host, look for Xid errors in its kernel log, and resume on another.",
        .is_of_a_host = true},
    [CATEGORY_DEVICE_ASSERT] = {"device_assert", BLAME_USER, CAUSE_UNKNOWN,
        "Check indices and labels against their tables' sizes; CUDA_LAUNCH_BLOCKING=1 shows the"
        " true line.",
        .messages_differ = true},
    [CATEGORY_VERSION_MISMATCH] = {"version_mismatch", BLAME_UNKNOWN, CAUSE_UNKNOWN,
        "Install versions that were built for each other, the same on every node.",
        .is_of_a_host = true, .messages_differ = true},
    [CATEGORY_NAN_DIVERGENCE] = {"nan_divergence", BLAME_USER, CAUSE_UNKNOWN,
        "Resume from an earlier checkpoint with a lower learning rate or clipped gradients, and"
        " check the batch.",
        .messages_differ = true},
    [CATEGORY_STORAGE_ERROR] = {"storage_error", BLAME_INFRASTRUCTURE, CAUSE_UNKNOWN,
        "Retry, and if it recurs check the storage service or mount from this host.",
        .messages_differ = true},
    [CATEGORY_MISSING_MODULE] = {"missing_module", BLAME_USER, CAUSE_UNKNOWN,
        "Add what is missing to the image or the runtime_env, so that every node has it.",
        .messages_differ = true},
    [CATEGORY_RENDEZVOUS] = {"rendezvous", BLAME_INFRASTRUCTURE, CAUSE_UNKNOWN,
        "Check that every rank started, and can reach rank 0's address and port."},
    [CATEGORY_UNSCHEDULABLE] = {"unschedulable", BLAME_UNKNOWN, CAUSE_UNSCHEDULABLE,
        "Compare the resources asked for with those that the cluster has free or can add."},
    [CATEGORY_NODE_LOST] = {"node_lost", BLAME_INFRASTRUCTURE, CAUSE_NODE_DIED,
        "Resume from the last checkpoint, and set max_failures so that Ray does so by itself.",
        .is_of_a_host = true},
    [CATEGORY_SEGFAULT] = {"segfault", BLAME_UNKNOWN, CAUSE_WORKER_CRASHED,
        "Find the native library at the top of the crash's stack, and check its version and "
        "inputs."},
    [CATEGORY_USER_EXCEPTION] = {"user_exception", BLAME_USER, CAUSE_UNKNOWN,
        "Fix the code or the data at the end of the traceback.",
        .messages_differ = true},
    [CATEGORY_INTERRUPTED] = {"interrupted", BLAME_UNKNOWN, CAUSE_INTERRUPTED,
        "Start it again if it was not meant to be stopped.",
        .messages_differ = true},
    [CATEGORY_DRIVER_LOST] = {"driver_lost", BLAME_UNKNOWN, CAUSE_DRIVER_DIED,
        "Find what ended the driver, such as a lack of memory on its node or a closed terminal.",
        .messages_differ = true},
};
// clang-format on
