/* The scalars that the command writes for TensorBoard, on their way to the server. The files are
 * their backlog: no more is read until what was read has been sent. */
#pragma once

#include "server/ingest/tensorboard_folder.h"
#include "server/wrapper/run_api.h"

/* All zeroes has nothing to send. */
struct scalars {
    struct tensorboard_folder folder;
    int64_t next_listing;
    bool has_listed_last; /* after the command's exit */
    struct buffer events;
    size_t sent, request_size;
    bool has_left_out; /* some that the server would not take */
};

/* Call before the command starts. */
void scalars_watch(struct scalars *scalars, const char *folder);

/* Sends a bounded part of what is new. */
bool scalars_send(struct scalars *scalars, struct run_api *api, bool has_exited);

/* Whether some are known to wait. After the command's exit, that is until all have been sent. */
bool scalars_are_waiting(const struct scalars *scalars, bool has_exited);
void scalars_release(struct scalars *scalars);
