/* What a trial's folder adds to its snapshot, which Tune saves only now and then, or never. Pure.
 */
#pragma once

#include "server/ingest/trial_folder.h"

/* The report on a trial that no snapshot lists. False if the folder is no trial's after all. */
bool trial_report_start(struct report *report, const struct trial_folder *folder,
                        const char *experiment, struct arena *arena);

/* `saved_until` is the time of the last thing that any snapshot saw, or 0 if there is none. */
void trial_report_complete(struct report *report, const struct trial_folder *folder,
                           int64_t saved_until, struct arena *arena);
