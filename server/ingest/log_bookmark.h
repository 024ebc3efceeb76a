/* How far a log has been read. It is stored with the text, so that any feed goes on where any other
 * stopped. A log is all of its files on end, and the bookmark is in the last that was read. */
#pragma once

#include "server/ingest/train_reports.h"

/* The two ends of what has been read of a file. They tell it from others under any name, which a
 * first line does not: workers' files all start alike. All zeroes is nothing. */
enum { LOG_EDGE_SIZE = 1024 };
struct log_edges {
    int64_t size;
    char head[LOG_EDGE_SIZE], tail[LOG_EDGE_SIZE];
};

void log_edges_add(struct log_edges *edges, const char *bytes, size_t size);

static inline size_t log_edge_size(int64_t size)
{
    return (size_t)MIN(size, LOG_EDGE_SIZE);
}

/* All zeroes is the start of a log. */
struct log_bookmark {
    int64_t start;  /* of the file, in the log */
    int64_t size;   /* of what has been read of it */
    int64_t unread; /* what else it was seen to hold */
    uint64_t head_hash, tail_hash;
    uint64_t inode;   /* 0 if it was fetched, and not read from a disk */
    int64_t modified; /* the file's time; 0 likewise */
    int64_t stored;   /* the size of the log, if that was pruned or has no bookmark */
};

bool log_bookmark_fits_head(const struct log_bookmark *bookmark, const char *head);
bool log_bookmark_fits_tail(const struct log_bookmark *bookmark, const char *tail);
bool log_bookmark_fits(const struct log_bookmark *bookmark, const struct log_edges *edges);

/* How much of `text` to send as one block: whole lines if it has any, and never more than one
 * chunk, so that no text is committed without its bookmark. */
size_t log_block_size(const char *text, size_t size);

/* Sends a block that follows the edges, after any reports in it, and moves them and the bookmark
 * past it. Their head is used only until it is full. If it fails, the bookmark is ahead of the
 * sink: load it again. */
bool log_block_send(struct sink *sink, struct report *log, struct log_bookmark *bookmark,
                    struct log_edges *edges, struct train_reports *reports, const char *block,
                    size_t size, struct error *err);

/* Those of one cluster. All zeroes is none. */
struct log_bookmarks {
    struct map by_id;
    struct sent_checkpoints checkpoints; /* in the text that they have passed */
    struct arena arena;
};

/* ERROR_NOT_FOUND if the receiver is too old to keep logs. */
bool log_bookmarks_load(struct log_bookmarks *bookmarks, struct sink *sink, const char *cluster,
                        struct error *err);
struct log_bookmark *log_bookmark_of(struct log_bookmarks *bookmarks, const char *log_id);
void log_bookmarks_release(struct log_bookmarks *bookmarks);
