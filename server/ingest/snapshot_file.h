/* Sends the checkpoints that only Ray Train's snapshot tells of. The file names no run and has no
 * times, so its folder's name and the names of its checkpoints must stand for those. */
#pragma once

#include "server/ingest/sink.h"

struct snapshot_file {
    const char *path;    /* a real one */
    const char *cluster; /* of its run; NULL if it may be any */

    /* These start as zeros. */
    struct error problem; /* why it could not be read */
    bool lacks_run;       /* it lists checkpoints, but the receiver has no run for any */
    int64_t sent_count;
};

/* Flush first, since it asks the receiver what that has. It fails only if the sink does. */
bool snapshot_file_send(struct snapshot_file *file, struct sink *sink, struct error *err);
