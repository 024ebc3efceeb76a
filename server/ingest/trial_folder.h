/* Reading the folder of one Tune trial. */
#pragma once

#include "api/trainers/trial_files.h"
#include "server/ingest/sink.h"
#include "store/model/progress/reporter.h"

/* Starts as zeros, but for its path. Each piece of JSON is without secrets, and may be NULL. */
struct trial_folder {
    const char *path;
    json_t *config, *first_result, *last_result;
    struct trial_error error;
    struct arena arena;
};

/* Whether a folder has the files of one. */
bool is_trial_folder(const char *path);

/* Changes whenever one of those files does. `changed` is raised to when one last did. */
uint64_t trial_folder_stamp(const char *path, int64_t *changed);

/* Reads all but the results after the first. What cannot be read is left out. */
void trial_folder_open(struct trial_folder *folder, const struct kept_env *kept);

/* Sends the results after the first `sent_count` as points, and finds the last. It fails only if
 * the sink does. */
bool trial_folder_send_results(struct trial_folder *folder, const struct reporter *reporter,
                               int64_t *sent_count, struct sink *sink, struct error *err);
void trial_folder_release(struct trial_folder *folder);
