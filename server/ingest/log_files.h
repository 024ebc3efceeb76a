/* The files in a session's logs folder. No link is followed, and only regular files are read. */
#pragma once

#include "api/events/stream.h"
#include "server/ingest/log_name.h"

struct log_file {
    int descriptor;
    struct input *unzipped; /* NULL unless it is gzipped */
    int64_t position;       /* of that */
    uint64_t inode;
    int64_t size; /* on the disk */
    int64_t modified;
};

/* Those of one log, oldest first. All zeroes is none. */
struct log_files {
    struct log_file *items;
    size_t count;
    char problem[256]; /* why one could not be opened or read; empty if all is well */
    struct arena arena;
};

/* Opens a file that is older than those added so far, unless it is one of them. False if there is
 * no such file, or a problem. */
bool log_files_add_older(struct log_files *files, int folder, const char *path, bool is_gzipped);

/* Opens the log's files by the names that rotation gives them, since a listing may miss one that is
 * being renamed. False if it was rotated meanwhile. */
bool log_files_find(struct log_files *files, int folder, const char *log_file);

/* Gives fewer than `size` bytes only at the end, or with a problem. In a gzipped file, going back
 * is slow. */
size_t log_files_read(struct log_files *files, struct log_file *file, int64_t offset, char *bytes,
                      size_t size);
void log_files_release(struct log_files *files);

/* A descriptor, or -1 with errno set. */
int log_folder_open(const char *path);

/* Sets the node, if Ray's own files in the folder name it. */
void log_folder_find_node(int folder, struct log_origin *origin, struct arena *arena);

struct stat;
int64_t log_file_time(const struct stat *file);
