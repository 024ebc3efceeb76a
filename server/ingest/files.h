/* Finding Ray's files. */
#pragma once

#include <stdint.h>

#include "server/ingest/experiment_files.h"
#include "server/ingest/kuberay.h"
#include "server/ingest/log_name.h"
#include "store/base/error.h"
#include "store/base/map.h"

struct file {
    const char *path; /* as the user would know it; "-" is stdin */
    const char *real_path;
    uint64_t size;
    struct archive_place place;
};

/* One file of a log. */
struct found_log {
    const char *folder; /* the real path of its session's logs folder */
    const char *path;   /* inside that */
    struct log_name name;
    uint64_t size;
    struct archive_place place; /* outside an archive, only its session, which may be NULL */
};

/* All zeroes is an empty list, of the scope LOGS_NONE. */
struct file_list {
    enum log_scope log_scope;
    struct found_log *logs;
    size_t log_count;
    struct file *files;
    size_t count;
    const char **snapshots; /* the real paths of Ray Train's lists of checkpoints */
    size_t snapshot_count;
    struct map experiments; /* by folder: struct experiment_files */
    size_t skipped;         /* files in folders that hold neither events nor logs */
    size_t failures;        /* paths that could not be read; each was logged */
    struct map seen;
    struct arena arena;
};

/* Adds a file, or the files of events, logs and results anywhere under a folder. A file that
 * several paths lead to is added once. */
void file_list_add(struct file_list *list, const char *path);

/* By folder, and rotated files oldest first, since only their order ranks events within a second.
 * The files of one log come together, newest first. */
void file_list_sort(struct file_list *list);
void file_list_release(struct file_list *list);

const char *file_name_of(const char *path);
bool is_export_file(const char *name);

/* Orders file names so that event.log.2 and event.2.log come before event.log. */
int compare_oldest_first(const char *a, const char *b);

/* The innermost session_* folder in a resolved path, or NULL. */
const char *session_in_path(const char *real_path, struct arena *arena);
