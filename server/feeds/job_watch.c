#include "server/feeds/job_watch.h"

#include <string.h>

enum { QUIET_ANSWERS = 2 };

struct watched_job {
    int quiet_answers[JOB_LIST_COUNT]; /* since something in it was last seen open */
    size_t row_counts[JOB_LIST_COUNT];
    bool was_answered[JOB_LIST_COUNT]; /* in this poll, with nothing open */
};

static struct watched_job *find(struct job_watch *watch, const char *job)
{
    struct map_entry *entry = map_entry(&watch->jobs, &watch->arena, job, strlen(job));
    if (!entry->value)
        entry->value = ARENA_NEW(&watch->arena, struct watched_job, 1);
    return entry->value;
}

void job_watch_note_row(struct job_watch *watch, const char *job, bool is_open)
{
    struct watched_job *watched = *job ? find(watch, job) : NULL;
    for (size_t list = 0; watched && is_open && list < JOB_LIST_COUNT; list++) {
        watched->quiet_answers[list] = 0;
        watched->was_answered[list] = false;
    }
}

bool job_watch_is_due(struct job_watch *watch, const char *job, enum job_list list)
{
    return find(watch, job)->quiet_answers[list] < QUIET_ANSWERS;
}

void job_watch_note_answer(struct job_watch *watch, const char *job, enum job_list list,
                           size_t row_count)
{
    struct watched_job *watched = find(watch, job);
    watched->was_answered[list] = true;
    watched->row_counts[list] = row_count;
}

size_t job_watch_row_count(struct job_watch *watch, const char *job, enum job_list list)
{
    return find(watch, job)->row_counts[list];
}

void job_watch_end_poll(struct job_watch *watch, bool were_kept)
{
    for (const struct map_entry *entry = watch->jobs.first; entry; entry = entry->next) {
        struct watched_job *watched = entry->value;
        for (size_t list = 0; list < JOB_LIST_COUNT; list++) {
            watched->quiet_answers[list] += were_kept && watched->was_answered[list];
            watched->was_answered[list] = false;
        }
    }
}

void job_watch_release(struct job_watch *watch)
{
    arena_release(&watch->arena);
    *watch = (struct job_watch){0};
}
