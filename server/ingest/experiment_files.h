/* The files of one Tune experiment. */
#pragma once

#include <stdint.h>

#include "store/base/arena.h"

struct experiment_files {
    const char *folder; /* a real path */
    const char **snapshots;
    size_t snapshot_count;
    const char **trial_folders;
    size_t trial_folder_count;
};

/* Lists those in `files->folder`. Gives a number that changes whenever one of them does, and raises
 * `changed` to when one last did. */
uint64_t experiment_files_list(struct experiment_files *files, int64_t *changed,
                               struct arena *arena);

/* Tune names the folder after it. */
const char *experiment_name(const char *folder, struct arena *arena);
