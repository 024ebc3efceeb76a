#include "api/events/tune.h"

#include <fnmatch.h>

#include "api/events/binding.h"
#include "api/events/document.h"
#include "api/json/field_json.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

#define FILE_PREFIX "experiment_state-"

bool tune_is_state_file(const char *file_name)
{
    return fnmatch(FILE_PREFIX "*.json", file_name, 0) == 0 ||
           fnmatch(FILE_PREFIX "*.json.gz", file_name, 0) == 0;
}

/* A double holds it to about a microsecond. */
struct value tune_read_seconds(const json_t *object, const char *key)
{
    const double microseconds = json_number_value(json_member(object, key)) * 1e6;
    const bool is_time = microseconds >= 1 && microseconds * 1e3 < (double)TIME_MAX;
    return is_time ? value_int((int64_t)(microseconds + 0.5) * 1000) : value_null();
}

/* Each half of a trial is JSON inside a string. Pickles in it are hex, and stay so. */
static json_t *parse_half(const json_t *half, const struct kept_env *kept, struct error *err)
{
    json_t *json = json_is_string(half)
                       ? json_parse(json_string_value(half), json_string_length(half),
                                    JSON_PYTHON_NUMBERS, err)
                       : json_incref((json_t *)half);
    if (json_is_object(json)) {
        secrets_redact(json, kept);
        return json;
    }
    if (json || !json_is_string(half))
        error_format(err, ERROR_INVALID, "expected a pair of JSON objects, each in a string");
    json_decref(json);
    return NULL;
}

static bool read_members(struct report *report, const json_t *object, const field_id *fields,
                         size_t count, struct arena *arena, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        const struct field *field = &trial_kind.fields[fields[i]];
        if (!field_read(field, json_member(object, field->name), &report->values[fields[i]], arena,
                        err))
            return error_in_member(err, field->name);
    }
    return true;
}

/* Until Ray 2.7 a trial was one object, and some of its members had other names. */
static json_t *parse_whole(const json_t *whole, const struct kept_env *kept, struct error *err)
{
    static const char *const renamed[][2] = {{"_last_result", "last_result"},
                                             {"last_update_time", "last_result_time"},
                                             {"logdir", "relative_logdir"},
                                             {"error_file", "error_filename"}};
    json_t *trial = parse_half(whole, kept, err);
    for (size_t i = 0; i < COUNT(renamed); i++)
        if (json_member(trial, renamed[i][0]) && !json_member(trial, renamed[i][1]))
            json_object_set(trial, renamed[i][1], json_member(trial, renamed[i][0]));
    return trial;
}

static struct value read_folder(const json_t *trial, struct arena *arena)
{
    const char *path = json_member_text(trial, "relative_logdir"), *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return *name ? value_text(arena_string(arena, name)) : value_null();
}

static bool read_trial(struct report *report, const json_t *saved, bool is_pair,
                       const struct kept_env *kept, struct arena *arena, struct error *err)
{
    static const field_id of_trial[] = {TRIAL_TRAINABLE_NAME, TRIAL_EXPERIMENT_TAG, TRIAL_CONFIG};
    static const field_id of_run[] = {TRIAL_NUM_FAILURES, TRIAL_ERROR_FILENAME, TRIAL_LAST_RESULT};
    json_auto_t *trial =
        is_pair ? parse_half(json_array_get(saved, 0), kept, err) : parse_whole(saved, kept, err);
    json_auto_t *run =
        trial && is_pair ? parse_half(json_array_get(saved, 1), kept, err) : json_incref(trial);
    if (!run)
        return false;
    const json_t *id = json_member(trial, "trial_id"), *status = json_member(trial, "status");
    if (!json_string_length(id) || json_string_length(id) > MAX_ID_SIZE || !status)
        return error_invalid(err, "expected a trial_id of 1 to %d bytes, and a status",
                             MAX_ID_SIZE);
    if (!status_read(report, status, arena, err))
        return error_in_member(err, "status");

    struct value *values = report->values;
    values[FIELD_ID] = value_text(arena_string(arena, json_string_value(id)));
    values[TRIAL_FOLDER] = read_folder(trial, arena);
    values[FIELD_START_TIME] = tune_read_seconds(run, "start_time");
    const struct value last_result = tune_read_seconds(run, "last_result_time");
    values[FIELD_END_TIME] = state_is_end(report->state) ? last_result : value_null();
    report->time =
        value_or(last_result, value_or(values[FIELD_START_TIME], value_int(report->time))).integer;
    return read_members(report, trial, SLICE(of_trial), arena, err) &&
           read_members(report, run, SLICE(of_run), arena, err);
}

/* The name has the start of Tune's session, in its machine's time zone: good only for ordering. */
static int64_t time_in_name(const char *file_name)
{
    return time_in_file_name(file_name + strlen(FILE_PREFIX));
}

/* Tune writes a new file for each session and rewrites it as it goes, and records no time for that.
 * So state files are ordered by the name, then by the last thing they saw, then by Tune's own
 * count.
 */
static void rank_state_file(struct report *trials, size_t count, const char *file_name,
                            const json_t *runner, int64_t started)
{
    int64_t latest = started;
    for (size_t i = 0; i < count; i++)
        latest = trials[i].time > latest ? trials[i].time : latest;
    const int64_t iteration = json_integer_value(json_member(runner, "_iteration")) & INT32_MAX;
    const int64_t session = time_in_name(file_name) ? time_in_name(file_name) : started;
    const int64_t elapsed = MIN(latest - started, DURATION_MAX);
    for (size_t i = 0; i < count; i++)
        trials[i].values[TRIAL_STATE_VERSION] = value_int(session + elapsed + iteration);
}

bool tune_read_state(const struct tune_state_file *saved, struct batch *trials, int64_t *started,
                     struct error *err)
{
    json_auto_t *state = document_parse(saved->contents, err);
    const bool has_pairs = !json_is_array(json_member(state, "checkpoints"));
    const char *key = has_pairs ? "trial_data" : "checkpoints";
    const json_t *list = json_member(state, key), *runner = json_member(state, "runner_data");
    if (!state)
        return false;
    if (!json_is_array(list))
        return error_invalid(err, "trial_data: missing, so this is no snapshot of an experiment");

    const size_t first = trials->count;
    const struct value named = value_int(MAX(time_in_name(saved->file_name), SECOND));
    *started = value_or(tune_read_seconds(runner, "_start_time"), named).integer;
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct report report = report_new(&trial_kind, NULL, NULL, *started, &trials->arena);
        report.values[TRIAL_EXPERIMENT] = value_text(saved->experiment);
        if (read_trial(&report, json_array_get(list, i), has_pairs, &saved->kept_env,
                       &trials->arena, err)) {
            batch_add(trials, report);
        } else {
            error_prepend(err, "%s[%zu]: ", key, i);
            saved->reject(saved->context, err);
        }
    }
    if (trials->count > first)
        rank_state_file(trials->reports + first, trials->count - first, saved->file_name, runner,
                        *started);
    return true;
}
