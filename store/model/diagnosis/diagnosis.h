/* The first cause of a failure, the rank at fault, and whose fault it is. Pure. */
#pragma once

#include "store/model/diagnosis/failure.h"
#include "store/model/diagnosis/rulebook.h"

struct output_line {
    const char *log_id;
    int64_t line; /* from 1, as GET /lines shows it */
    int64_t part; /* of a message that has several lines, from 0 */
    int64_t time;
    const char *text;
};

/* The end of what one process printed, oldest first. Ray's JSON lines are unwrapped and shown once,
 * and colour codes are gone. */
struct output {
    int64_t rank; /* -1: the driver's, the controller's, or a command's own */
    const struct output_line *lines;
    size_t count;
    bool is_whole; /* nothing earlier was left out */
};

struct failure_evidence {
    const struct record *record; /* the one that failed */
    const struct record *job;    /* of an aborted run or attempt; may be NULL */
    /* Each is already diagnosed, or NULL. */
    const struct record *last_attempt; /* of a run */
    const struct record *failed_run;   /* of a job: the last of its runs, if that failed */
    /* For a job: its actors that died badly, and dead nodes, with no worker. */
    const struct suspect *suspects;
    size_t suspect_count;
    const struct output *outputs; /* with very many ranks, some are missing or short */
    size_t output_count;
    bool has_diverged; /* its last reported loss was NaN or infinite */

    const struct record *failed_dataset; /* of a job: the last to fail, if that is diagnosed */
    const struct record *failed_task;    /* of a dataset: the last of its tasks to fail, or NULL */
    const struct record *operators;      /* of a dataset */
    size_t operator_count;
};

struct diagnosis {
    const char *json, *cause, *signature, *category, *blame;
    const struct record *worker; /* the culprit, or NULL */
    bool is_inherited;           /* from another record; then it has no `worker` */
};

/* The one that the record has, as another's. */
struct diagnosis diagnosis_inherit(const struct record *from, struct arena *arena);

struct diagnosis diagnose(const struct rulebook *book, const struct failure_evidence *evidence,
                          struct arena *arena);

/* By the built-in rules, for evidence without outputs. It leaves the category, the blame, the
 * advice and the reporting rank null, since logs may yet change them. */
struct diagnosis diagnose_provisionally(const struct failure_evidence *evidence,
                                        struct arena *arena);
