#include "server/ingest/experiment.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "api/events/progress_events.h"
#include "api/events/tune.h"
#include "server/ingest/files.h"
#include "server/ingest/trial_report.h"
#include "store/base/hash.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

/* One session of Tune's is one job, so any of its trials can tell which. */
enum { TRIALS_ASKED_ABOUT = 4 };

struct sent_trial {
    uint64_t stamp; /* of its report and its files */
    int64_t result_count;
};

struct found_trial {
    struct report report;
    const char *folder; /* its path, or NULL */
};

/* One reading of an experiment's files. */
struct trial_survey {
    struct experiment *experiment;
    struct experiment_reading *reading;
    const char *name;
    struct map trials; /* by the name of their folder, or else by id */
    int64_t started, saved_until;
    struct batch saved;
};

static void trial_survey_release(struct trial_survey *survey)
{
    batch_release(&survey->saved);
}

static void reject_trial(void *context, const struct error *why)
{
    struct sink *sink = context;
    log_warning("%s: %s", sink->source, why->message);
    sink->rejected++;
}

static bool read_snapshot(struct trial_survey *survey, const char *path, struct error *err)
{
    struct sink *sink = survey->reading->sink;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return error_set(err, ERROR_SYSTEM, "%s", strerror(errno));
    SCOPED(input) input = {0};
    int64_t started = 0;
    input_open_file(&input, file);
    sink->source = path;
    const struct tune_state_file saved = {file_name_of(path),    survey->name, input.plain,
                                          sink->sender.kept_env, reject_trial, sink};
    const bool ok = tune_read_state(&saved, &survey->saved, &started, err);
    close(file);
    survey->started = MAX(survey->started, started);
    return ok;
}

static struct found_trial *find_trial(struct trial_survey *survey, const char *key)
{
    struct arena *arena = &survey->saved.arena;
    struct map_entry *entry = map_entry(&survey->trials, arena, key, strlen(key));
    if (!entry->value)
        entry->value = ARENA_NEW(arena, struct found_trial, 1);
    return entry->value;
}

static void read_snapshots(struct trial_survey *survey)
{
    const struct experiment_files *files = survey->reading->files;
    for (size_t i = 0; i < files->snapshot_count; i++) {
        struct error problem;
        if (read_snapshot(survey, files->snapshots[i], &problem))
            continue;
        error_prepend(&problem, "%s: ", files->snapshots[i]);
        survey->reading->problem = problem;
    }
    for (size_t i = 0; i < survey->saved.count; i++) {
        const struct report *saved = &survey->saved.reports[i];
        const struct value *values = saved->values;
        struct report *known =
            &find_trial(survey, value_or(values[TRIAL_FOLDER], values[FIELD_ID]).text)->report;
        if (!known->kind ||
            values[TRIAL_STATE_VERSION].integer >= known->values[TRIAL_STATE_VERSION].integer)
            *known = *saved;
        survey->saved_until = MAX(survey->saved_until, saved->time);
    }
}

static void add_folders(struct trial_survey *survey)
{
    const struct experiment_reading *reading = survey->reading;
    for (size_t i = 0; i < reading->files->trial_folder_count; i++) {
        const char *path = reading->files->trial_folders[i];
        struct found_trial *trial = find_trial(survey, file_name_of(path));
        trial->folder = path;
        if (trial->report.kind)
            continue;
        SCOPED(trial_folder) folder = {path};
        trial_folder_open(&folder, &reading->sink->sender.kept_env);
        trial_report_start(&trial->report, &folder, survey->name, &survey->saved.arena);
    }
}

static bool is_of_this_session(const struct trial_survey *survey, const struct found_trial *trial)
{
    return trial->report.time >= survey->started || !state_is_end(trial->report.state);
}

static bool ask_about_actor(const struct trial_survey *survey, const struct found_trial *trial,
                            struct trial_origin *origin, struct arena *arena, struct error *err)
{
    struct sink *sink = survey->reading->sink;
    SCOPED(trial_folder) folder = {trial->folder};
    if (folder.path)
        trial_folder_open(&folder, &sink->sender.kept_env);
    return origin_by_actor(sink, &trial->report, &folder, origin, arena, err);
}

static const char *copy_of(const char *text, struct arena *arena)
{
    return text ? arena_string(arena, text) : NULL;
}

static bool find_origin(struct trial_survey *survey, struct error *err)
{
    const struct experiment_reading *reading = survey->reading;
    struct experiment *experiment = survey->experiment;
    struct trial_origin *origin = &experiment->origin;
    struct arena *arena = &experiment->arena;
    const struct report *sample = NULL;
    size_t asked = 0;
    if (experiment->started < survey->started) {
        experiment_release(experiment);
        experiment->started = survey->started;
    }
    if (!origin->cluster)
        origin->cluster = copy_of(reading->cluster, arena);
    for (const struct map_entry *entry = survey->trials.first; entry; entry = entry->next) {
        const struct found_trial *trial = entry->value;
        if (!trial->report.kind || (sample && !is_of_this_session(survey, trial)))
            continue;
        sample = &trial->report;
        const bool may_tell = is_of_this_session(survey, trial) &&
                              (trial->folder || value_is_set(sample->values[FIELD_START_TIME]));
        if (!origin->job && may_tell && asked++ < TRIALS_ASKED_ABOUT &&
            !ask_about_actor(survey, trial, origin, arena, err))
            return false;
    }
    if (origin->cluster || !sample)
        return true;
    if (!origin_by_record(reading->sink, sample, survey->started, origin, arena, err))
        return false;
    if (!origin->cluster)
        origin->cluster = copy_of(reading->likely_cluster, arena);
    const int64_t time = survey->started ? survey->started : sample->time;
    if (!origin->cluster && reading->may_guess &&
        !origin_by_time(reading->sink, time, origin, arena, err))
        return false;
    if (!origin->cluster)
        origin->cluster = copy_of(reading->last_resort, arena);
    return true;
}

static uint64_t stamp_of(const struct found_trial *trial)
{
    const struct report *report = &trial->report;
    uint64_t stamp = trial->folder ? trial_folder_stamp(trial->folder, &(int64_t){0}) : 0;
    stamp = hash_text(stamp, report->state ? report->state->name : "");
    for (field_id i = 0; i < TRIAL_FIELD_COUNT; i++) {
        const struct value value = report->values[i];
        if (i != TRIAL_STATE_VERSION)
            stamp = value.type == VALUE_TEXT
                        ? hash_bytes(stamp, value.text, value.size)
                        : hash_bytes(stamp, &value.integer, sizeof value.integer);
    }
    return stamp;
}

static bool add_folder_contents(struct trial_survey *survey, struct found_trial *trial,
                                struct sent_trial *sent, struct arena *arena, struct error *err)
{
    struct sink *sink = survey->reading->sink;
    const struct value *values = trial->report.values;
    const struct reporter reporter = {
        sink->sender.cluster,
        .trial = {values[FIELD_ID].text, survey->name, values[TRIAL_FOLDER].text}};
    SCOPED(trial_folder) folder = {trial->folder};
    trial_folder_open(&folder, &sink->sender.kept_env);
    if (!trial_folder_send_results(&folder, &reporter, &sent->result_count, sink, err))
        return false;
    trial_report_complete(&trial->report, &folder, survey->saved_until, arena);
    return true;
}

static bool send_trial(struct trial_survey *survey, const struct map_entry *found,
                       struct error *err)
{
    struct experiment *experiment = survey->experiment;
    struct found_trial *trial = found->value;
    struct value *values = trial->report.values;
    struct trial_origin origin = experiment->origin;
    SCOPED(batch) batch = {0};
    SCOPED(buffer) event = {0};
    if (!is_of_this_session(survey, trial))
        origin.job = NULL;
    values[TRIAL_JOB_ID] = value_text(origin.job);
    /* Rounded, or each result of one trial would change all that wait. */
    if (survey->reading->sink->feed && trial->report.state && !state_is_end(trial->report.state))
        values[TRIAL_EXPERIMENT_HEARD_TIME] = value_int(survey->saved_until / HOUR * HOUR);

    struct map_entry *entry =
        map_entry(&experiment->trials, &experiment->arena, found->key, found->key_size);
    if (!entry->value)
        entry->value = ARENA_NEW(&experiment->arena, struct sent_trial, 1);
    struct sent_trial *sent = entry->value;
    const uint64_t stamp = hash_text(stamp_of(trial), origin.cluster);
    if (sent->stamp == stamp)
        return true;
    sent->stamp = stamp;
    if ((!is_of_this_session(survey, trial) &&
         !ask_about_actor(survey, trial, &origin, &batch.arena, err)) ||
        (trial->folder && !add_folder_contents(survey, trial, sent, &batch.arena, err)))
        return false;
    values[TRIAL_JOB_ID] = value_text(origin.job);
    batch_add(&batch, trial->report);
    progress_events_write(&batch, &event);
    survey->reading->trial_count++;
    return sink_add_lines(survey->reading->sink, &event, err);
}

bool experiment_send(struct experiment *experiment, struct experiment_reading *reading,
                     struct error *err)
{
    struct sink *sink = reading->sink;
    SCOPED(trial_survey) survey = {experiment, reading};
    survey.name = experiment_name(reading->files->folder, &survey.saved.arena);
    read_snapshots(&survey);
    /* Without it, the folders alone would say less than is known. */
    if (reading->problem.kind && reading->sink->feed && !survey.saved.count && experiment->started)
        return true;
    add_folders(&survey);
    sink->source = reading->files->folder;
    if (!find_origin(&survey, err))
        return false;
    sink->sender.cluster = experiment->origin.cluster;
    for (const struct map_entry *entry = survey.trials.first; entry; entry = entry->next) {
        if (!((struct found_trial *)entry->value)->report.kind)
            continue;
        reading->lacks_cluster = !experiment->origin.cluster;
        reading->lacks_job = !experiment->origin.job;
        if (!reading->lacks_cluster && !send_trial(&survey, entry, err))
            return false;
    }
    return true;
}

void experiment_release(struct experiment *experiment)
{
    arena_release(&experiment->arena);
    *experiment = (struct experiment){0};
}
