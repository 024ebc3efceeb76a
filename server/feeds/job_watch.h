/* Which jobs to ask about, one by one, for their datasets or when Ray has cut a list. A job in
 * which nothing is open cannot change, so it is asked about twice, for its last reports, and then
 * left alone. Pure. */
#pragma once

#include <stdbool.h>

#include "store/base/map.h"

enum job_list { JOB_ACTORS, JOB_TASKS, JOB_DATASETS, JOB_LIST_COUNT };

/* All zeroes is no jobs. The keys of `jobs` are their ids. */
struct job_watch {
    struct map jobs;
    struct arena arena;
};

/* A row of any list names the job. An open one is its submission, driver, actor or task. */
void job_watch_note_row(struct job_watch *watch, const char *job, bool is_open);

bool job_watch_is_due(struct job_watch *watch, const char *job, enum job_list list);

/* Call it before noting the rows of the answer. */
void job_watch_note_answer(struct job_watch *watch, const char *job, enum job_list list,
                           size_t row_count);

/* How many rows the last answer had. */
size_t job_watch_row_count(struct job_watch *watch, const char *job, enum job_list list);

/* Ends a poll. Its answers count only if their rows were kept. */
void job_watch_end_poll(struct job_watch *watch, bool were_kept);
void job_watch_release(struct job_watch *watch);
