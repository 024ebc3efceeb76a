/* What Tune writes in a trial's folder: a line of result.json for each result, and error.txt. */
#pragma once

#include "api/json/json.h"
#include "api/trainers/metrics.h"

#define TRIAL_RESULTS_FILE "result.json"
#define TRIAL_CONFIG_FILE "params.json"
#define TRIAL_ERROR_FILE "error.txt"
#define TRIAL_FILES TRIAL_RESULTS_FILE " " TRIAL_CONFIG_FILE " " TRIAL_ERROR_FILE

struct trial_result {
    struct metrics metrics; /* without the numbers that Tune keeps for itself */
    int64_t step;
    int64_t time; /* 0 if it has none */
};

/* False for JSON that is no result of Tune's. */
bool trial_result_read(const json_t *json, struct trial_result *result, struct arena *arena);

/* What Tune's default name for the folder tells. All are NULL for any other name. */
struct trial_folder_name {
    const char *trainable, *id, *tag;
};
struct trial_folder_name trial_folder_name_parse(const char *name, struct arena *arena);

/* The last of the failures in error.txt. Each member but the text may be missing: NULL or 0. */
struct trial_error {
    const char *text; /* fit to store */
    const char *date; /* in its machine's time zone, and spelt as a result's `date` is */
    const char *actor_id;
    int64_t number;
};
struct trial_error trial_error_parse(const char *text, size_t size, struct arena *arena);
