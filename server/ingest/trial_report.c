#include "server/ingest/trial_report.h"

#include "api/events/document.h"
#include "api/events/tune.h"
#include "server/ingest/files.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

static int64_t time_of(const json_t *result)
{
    return tune_read_seconds(result, "timestamp").integer;
}

/* A result is stamped in whole seconds, and says how long the trial had run by then. */
static int64_t start_before(const json_t *result)
{
    int64_t ran = 0;
    time_from_seconds(json_number_value(json_member(result, "time_total_s")), &ran);
    return MAX(time_of(result) - ran / MILLISECOND * MILLISECOND, 0);
}

bool trial_report_start(struct report *report, const struct trial_folder *folder,
                        const char *experiment, struct arena *arena)
{
    const char *name = file_name_of(folder->path);
    const struct trial_folder_name named = trial_folder_name_parse(name, arena);
    const char *given = json_member_text(folder->first_result, "trial_id");
    const char *id = *given ? arena_string(arena, given) : named.id;
    /* For want of any other, a time in the machine's own zone. */
    const int64_t time = folder->first_result ? start_before(folder->first_result)
                         : folder->error.date ? time_in_file_name(folder->error.date)
                                              : 0;
    if (!id || !time)
        return false;
    *report = report_new(&trial_kind, NULL, id, time, arena);
    struct value *values = report->values;
    values[TRIAL_EXPERIMENT] = value_text(experiment);
    values[TRIAL_FOLDER] = value_text(text_fit_to_store(name, strlen(name), arena));
    values[TRIAL_TRAINABLE_NAME] = value_text(named.trainable);
    values[TRIAL_EXPERIMENT_TAG] = value_text(named.tag);
    const json_t *config =
        folder->config ? folder->config : json_member(folder->first_result, "config");
    if (json_is_object(config))
        values[TRIAL_CONFIG] = json_to_text(config, arena);
    return true;
}

/* The snapshot's copy of the same result is fuller, and its time is exact. */
static bool is_later_result(const struct report *report, const json_t *result)
{
    const struct value known = report->values[TRIAL_LAST_RESULT];
    json_auto_t *saved =
        known.size ? json_parse(known.text, known.size, JSON_STRICT_NUMBERS, &(struct error){0})
                   : NULL;
    const json_int_t ahead = json_integer_value(json_member(result, "training_iteration")) -
                             json_integer_value(json_member(saved, "training_iteration"));
    return time_of(result) > time_of(saved) || (time_of(result) == time_of(saved) && ahead > 0);
}

/* NULL if no file tells. */
static const char *status_in(const struct trial_folder *folder, int64_t saved_until)
{
    const json_t *last = folder->last_result;
    if (json_is_true(json_member(last, "done")))
        return "TERMINATED";
    if (folder->error.text &&
        (!folder->error.date || strcmp(folder->error.date, json_member_text(last, "date")) >= 0))
        return "ERROR";
    return saved_until && latest_instant(time_of(last)) >= saved_until ? "RUNNING" : NULL;
}

void trial_report_complete(struct report *report, const struct trial_folder *folder,
                           int64_t saved_until, struct arena *arena)
{
    struct value *values = report->values;
    const json_t *last = folder->last_result;
    const bool has_gone_on = last && !state_is_end(report->state) && is_later_result(report, last);
    if (has_gone_on) {
        values[TRIAL_LAST_RESULT] = json_to_text(last, arena);
        report->time = MAX(report->time, time_of(last));
    }
    if (!value_is_set(values[FIELD_START_TIME]) && start_before(folder->first_result))
        values[FIELD_START_TIME] = value_int(start_before(folder->first_result));

    /* After an error Tune may try again, so only its snapshot can end a trial that it lists. */
    if (!report->state) {
        const char *status = status_in(folder, saved_until);
        report->state = status ? kind_state(&trial_kind, status) : NULL;
        if (!report->state || state_is_end(report->state))
            values[FIELD_END_TIME] = value_int(report->time);
        values[TRIAL_NUM_FAILURES] = value_int(folder->error.number);
    } else if (has_gone_on) {
        report->state = kind_state(&trial_kind, "RUNNING");
    }
    if (report->state == kind_state(&trial_kind, "ERROR"))
        values[TRIAL_STATUS_DETAIL] = value_copy(arena, value_text(folder->error.text));
}
