/* The file in a Ray Train run's storage folder that lists the checkpoints it still keeps. */
#pragma once

#include "api/events/stream.h"
#include "api/trainers/metrics.h"

#define CHECKPOINT_SNAPSHOT_FILE "checkpoint_manager_snapshot.json"

struct kept_checkpoint {
    const char *folder; /* inside the storage folder */
    int64_t step;       /* or NO_STEP */
    int64_t named_time; /* in the folder's name, by a clock of unknown time zone; else 0 */
    struct metrics metrics;
};

struct checkpoint_snapshot {
    struct kept_checkpoint *items; /* the latest is last */
    size_t count;
};

bool checkpoint_snapshot_read(struct stream *contents, struct checkpoint_snapshot *snapshot,
                              struct arena *arena, struct error *err);
