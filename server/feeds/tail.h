/* Reads what is new in one export file. A file is known by its first line and not by its name or
 * inode, so a renamed file goes on from its bookmark, and a truncated or replaced one starts over.
 */
#pragma once

#include "server/ingest/sink.h"

/* The bookmarks of one cluster. All zeroes is none. */
struct bookmarks {
    struct map by_first_line;
    struct arena arena;
};

bool bookmarks_load(struct bookmarks *bookmarks, struct sink *sink, const char *cluster,
                    struct error *err);
void bookmarks_release(struct bookmarks *bookmarks);

struct tail {
    struct sink *sink; /* with its sender's cluster and its source set */
    struct bookmarks *bookmarks;
    int file;
    const char *name;
    const atomic_bool *give_up;
    int read_error; /* the errno of a read that failed */
};

/* Adds each whole new line to the sink, and after them the bookmark, which is so never stored ahead
 * of them. If it fails, `bookmarks` may be ahead of the sink: load them again.
 * A file that cannot be read is no failure: it sets `read_error`, and the bookmark stays there. */
bool tail_read(struct tail *tail, struct error *err);
