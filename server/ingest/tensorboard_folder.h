/* The scalars in the TensorBoard files under a folder, as those grow. A subfolder's names start
 * with its own, as in "validation/loss". Between reads it holds no file open and no bytes. */
#pragma once

#include "server/ingest/gathered_points.h"

/* Starts as zeros, but for its path, which need not exist, and may be of one file. */
struct tensorboard_folder {
    const char *path;
    const char *speaker; /* starts each warning; may be NULL */
    size_t fault_count;  /* each was logged */

    struct map files;       /* by path */
    struct map passed_over; /* marks of the files that were there before */
    struct map_entry *next; /* to read */
    bool has_left_out_scalars;
    struct arena arena;
};

/* The files that are there now will never be read, whatever is added to them. */
void tensorboard_folder_pass_over(struct tensorboard_folder *folder);

/* Finds the files, and starts a round of reading them. */
void tensorboard_folder_list(struct tensorboard_folder *folder);

static inline bool tensorboard_folder_has_more(const struct tensorboard_folder *folder)
{
    return folder->next;
}

/* Goes on with the round, for a bounded number of bytes and points. */
void tensorboard_folder_read(struct tensorboard_folder *folder, struct gathered_points *points);

/* For when no more will be written. */
void tensorboard_folder_warn_of_cuts(const struct tensorboard_folder *folder);
void tensorboard_folder_release(struct tensorboard_folder *folder);
