/* Ray Train's snapshot of its checkpoints, in a folder that a follower looks at. */
#pragma once

#include "server/feeds/feed.h"

/* All zeroes has seen none. */
struct followed_snapshot {
    int64_t changed; /* the file's time, as last seen */
    int64_t due;     /* when to read it; 0 if there is no need */
    int tries;       /* since it changed */
};

void followed_snapshot_look(struct followed_snapshot *snapshot, const char *folder);

/* Reads it if that is due. Flush first. It fails only if the sink does. */
bool followed_snapshot_read(struct followed_snapshot *snapshot, const char *folder,
                            struct feed *feed, struct error *err);
