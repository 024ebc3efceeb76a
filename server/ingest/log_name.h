/* What the name of a file in Ray's logs folder says of its log. Every feed asks here, so that all
 * give one log the same record. No I/O. */
#pragma once

#include "server/config/options.h"
#include "store/model/report.h"

struct log_name {
    const char *file;   /* the log's, which is the same for all of its rotated files */
    const char *source; /* as in its record */
    int64_t age;        /* 0 for the file that is written to; higher is older */
    bool is_gzipped;
    bool is_on_each_node; /* several nodes have a log of this name */
};

/* `path` is inside the logs folder. False unless it is a log, and within the scope. That of
 * LOGS_NONE is the logs that hold Ray Train's reports. */
bool log_name_parse(const char *path, enum log_scope scope, struct log_name *name,
                    struct arena *arena);

/* Whether a folder inside the logs folder may hold such logs. */
bool log_name_may_be_folder(const char *path, enum log_scope scope);

/* Where a log's file is after so many rotations. */
const char *log_name_rotated(const char *file, int rotations, struct arena *arena);

/* Whose logs folder it is. */
struct log_origin {
    const char *cluster;
    const char *node_id; /* NULL if it is not known */
    bool has_more_nodes; /* other nodes of the machine write to the same folder */
};

const char *log_name_id(const struct log_name *name, const struct log_origin *origin,
                        struct arena *arena);

/* With all that the name and the origin tell. */
struct report log_name_report(const struct log_name *name, const struct log_origin *origin,
                              struct arena *arena);

/* Adds what the first line of `text` tells, if the log is one of Ray's JSON logs. */
void log_report_first_line(struct report *log, const char *text, size_t size, struct arena *arena);
