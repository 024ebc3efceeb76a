#include "api/events/tune.h"

#include <fnmatch.h>

#include "api/events/document.h"
#include "api/events/envelope.h"
#include "api/events/export_event.h"
#include "api/json/field_json.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

#define FILE_PREFIX "experiment_state-"

bool tune_is_state_file(const char *file_name)
{
    return fnmatch(FILE_PREFIX "*.json", file_name, 0) == 0 ||
           fnmatch(FILE_PREFIX "*.json.gz", file_name, 0) == 0;
}

/* Python's time.time(). A double holds it to about a microsecond. */
static struct value read_seconds(const json_t *object, const char *key)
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

static bool read_trial(struct report *report, const json_t *pair, const struct kept_env *kept,
                       struct arena *arena, struct error *err)
{
    static const field_id of_trial[] = {TRIAL_TRAINABLE_NAME, TRIAL_EXPERIMENT_TAG, TRIAL_CONFIG};
    static const field_id of_run[] = {TRIAL_NUM_FAILURES, TRIAL_ERROR_FILENAME, TRIAL_LAST_RESULT};
    json_auto_t *trial = parse_half(json_array_get(pair, 0), kept, err);
    json_auto_t *run = trial ? parse_half(json_array_get(pair, 1), kept, err) : NULL;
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
    values[FIELD_START_TIME] = read_seconds(run, "start_time");
    const struct value last_result = read_seconds(run, "last_result_time");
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

static void write_events(const struct batch *trials, struct buffer *events)
{
    SCOPED(arena) arena = {0};
    SCOPED(mapping) mapping = {&arena};
    for (size_t i = 0; i < trials->count; i++) {
        const struct export_item item = {trials->reports[i]};
        envelope_write(&mapping, FORMAT_JSON, export_event_write(&item, 0, &mapping), events);
    }
}

bool tune_convert(const struct tune_state_file *saved, struct buffer *events, struct error *err)
{
    json_auto_t *state = document_parse(saved->contents, err);
    const json_t *pairs = json_member(state, "trial_data"),
                 *runner = json_member(state, "runner_data");
    if (!state)
        return false;
    if (!json_is_array(pairs))
        return error_invalid(err, "trial_data: missing, so this is no snapshot of an experiment");

    SCOPED(batch) trials = {0};
    const struct value named = value_int(MAX(time_in_name(saved->file_name), SECOND));
    const int64_t started = value_or(read_seconds(runner, "_start_time"), named).integer;
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        struct report report = report_new(&trial_kind, NULL, NULL, started, &trials.arena);
        report.values[TRIAL_EXPERIMENT] = value_text(saved->experiment);
        if (read_trial(&report, json_array_get(pairs, i), &saved->kept_env, &trials.arena, err)) {
            batch_add(&trials, report);
        } else {
            error_prepend(err, "trial_data[%zu]: ", i);
            saved->reject(saved->context, err);
        }
    }
    rank_state_file(trials.reports, trials.count, saved->file_name, runner, started);
    write_events(&trials, events);
    return true;
}
