/* Sorts a failure's texts and logs by the process that they came from. Pure. */
#pragma once

#include "store/model/diagnosis/log_ending.h"

struct failed_process {
    int64_t rank;                    /* -1: the driver, the controller or the command */
    const struct suspect *suspect;   /* may be NULL */
    const struct log_ending *stated; /* by the record's text */
    const struct log_ending *logged;
    bool is_listed; /* the record's text has an error of it */
};

struct failed_processes {
    struct failed_process own;
    struct failed_process *ranks; /* in order */
    size_t rank_count;
    const struct log_ending **relayed; /* of other processes, whose lines Ray showed the driver */
    size_t relayed_count;
    int64_t first_listed;  /* or -1 */
    const char *exit_line; /* how a job's entrypoint exited, or NULL */
    bool is_controllers;   /* the text says that the controller failed, not a worker */
};

struct failed_processes processes_of(const struct rulebook *book,
                                     const struct failure_evidence *evidence, struct arena *arena);

/* Of a text alone, such as a status_detail. */
struct failed_processes processes_of_text(const struct rulebook *book, const char *text,
                                          struct arena *arena);

/* NULL if nothing is known of that rank. */
const struct failed_process *process_of_rank(const struct failed_processes *all, int64_t rank);

/* Whether both are known to have been on one machine. */
bool processes_share_a_host(const struct failed_process *a, const struct failed_process *b);
