#include "store/model/diagnosis/dataset_failure.h"

#include "store/base/json_writer.h"
#include "store/base/text.h"
#include "store/model/diagnosis/first_cause.h"
#include "store/model/kinds.h"

/* Ray Data raises this from whatever the user's function raised. */
#define USERS_WRAPPER "UserCodeException"

static bool is_reported_failed(const struct record *record)
{
    return record->phase == PHASE_ENDED &&
           value_equal(record->values[FIELD_STATUS], value_text("FAILED"));
}

static bool mentions(const struct record *record, field_id field, const char *words)
{
    return record && record_text(record, field) && strstr(record_text(record, field), words);
}

/* `culprit` may be NULL. */
static struct diagnosis conclude(const struct finding *finding, const struct record *dataset,
                                 const struct record *culprit, bool is_provisional,
                                 struct arena *arena)
{
    struct diagnosis diagnosis = finding_conclude(finding, dataset, is_provisional, arena);
    SCOPED(buffer) text = {0};
    struct jw out = {&text, .after_value = true};
    buffer_append(&text, diagnosis.json, strlen(diagnosis.json) - strlen("}"));
    jw_string(jw_key(&out, "dataset_id"), record_id(dataset));
    jw_string(jw_key(&out, "operator"), culprit ? record_text(culprit, OPERATOR_NAME) : NULL);
    jw_string(jw_key(&out, "operator_id"), culprit ? record_id(culprit) : NULL);
    jw_end_object(&out);
    diagnosis.json = arena_copy(arena, text.data, text.size);
    return diagnosis;
}

void failure_of_dataset(const struct record *dataset, struct value *failure, struct arena *arena)
{
    if (!is_reported_failed(dataset))
        return;
    const struct finding nothing = finding_of_category(CATEGORY_UNKNOWN, NULL);
    const struct diagnosis diagnosis = conclude(&nothing, dataset, NULL, true, arena);
    failure[FAILURE_JSON] = value_text(diagnosis.json);
    failure[FAILURE_CAUSE] = value_text(diagnosis.cause);
    failure[FAILURE_SIGNATURE] = value_text(diagnosis.signature);
}

static const char *text_with(const struct output *output, size_t line, const char *words)
{
    return strstr(output->lines[line].text, words);
}

/* The lines about this execution, up to the error: Ray Data logs that just before it says that the
 * execution failed. A driver's log may tell of others before and after. */
static struct output part_about(const struct record *dataset, const struct output *log,
                                struct arena *arena)
{
    const char *id = record_id(dataset);
    const char *failed = arena_printf(arena, "Dataset %s execution failed", id);
    const char *started = arena_printf(arena, "Starting execution of Dataset %s.", id);
    size_t end = 0;
    while (end < log->count && !text_with(log, end, failed))
        end++;
    size_t start = end < log->count ? end : 0;
    while (start && !text_with(log, start, started))
        start--;
    return (struct output){-1, log->lines + start, end < log->count ? end - start : 0};
}

static bool is_named_in(const struct output *log, const struct record *stage, struct arena *arena)
{
    const char *name = value_or(stage->values[OPERATOR_NAME], value_text("")).text;
    const char *by_ray_data = arena_printf(arena, "a task of operator \"%s\"", name);
    const char *by_traceback = arena_printf(arena, "ray::%s()", name);
    for (size_t i = 0; i < log->count; i++)
        if (text_with(log, i, by_ray_data) || text_with(log, i, by_traceback))
            return true;
    return false;
}

/* Ray marks every operator that had not finished as FAILED, so that alone seldom tells. */
static const struct record *find_culprit(const struct failure_evidence *evidence,
                                         const struct output *log, struct arena *arena)
{
    const struct record *task = evidence->failed_task, *best = NULL;
    int best_score = 0;
    size_t failed_count = 0;
    for (size_t i = 0; i < evidence->operator_count; i++) {
        const struct record *stage = &evidence->operators[i];
        const bool has_the_task =
            task && value_equal(task->values[TASK_OPERATOR_ID], stage->values[FIELD_ID]);
        const int score =
            4 * is_named_in(log, stage, arena) + 2 * has_the_task + is_reported_failed(stage);
        failed_count += is_reported_failed(stage);
        if (score > best_score) {
            best = stage;
            best_score = score;
        }
    }
    return best_score > 1 || failed_count == 1 ? best : NULL;
}

struct diagnosis diagnose_dataset(const struct rulebook *book,
                                  const struct failure_evidence *evidence, struct arena *arena)
{
    SCOPED(arena) scratch = {0};
    const struct record *dataset = evidence->record, *task = evidence->failed_task;
    struct output log = {-1};
    for (size_t i = 0; i < evidence->output_count && !log.count; i++)
        log = part_about(dataset, &evidence->outputs[i], &scratch);
    const struct failure_evidence logged = {dataset, .outputs = &log, .output_count = 1};
    struct failed_processes all = processes_of(book, &logged, &scratch);
    struct first_cause found = find_first_cause(&all, NULL, &scratch);

    /* Ray keeps only the end of a task's error, which is often just the wrapper. */
    if (task && found.weight <= WEIGHT_WRAPPER) {
        all = processes_of_text(book, record_text(task, TASK_ERROR_MESSAGE), &scratch);
        found = find_first_cause(&all, NULL, &scratch);
        if (!found.finding.category && mentions(task, TASK_ERROR_MESSAGE, USERS_WRAPPER))
            finding_recategorise(&found.finding, CATEGORY_USER_EXCEPTION);
    }
    found.finding.dead = task;
    return conclude(&found.finding, dataset, find_culprit(evidence, &log, &scratch), false, arena);
}

bool job_failed_with_its_dataset(const struct failure_evidence *evidence,
                                 const struct diagnosis *own)
{
    const struct record *job = evidence->record, *dataset = evidence->failed_dataset;
    if (!dataset || own->is_inherited)
        return false;
    const bool knows_only_the_wrapper =
        text_equal(own->category, categories[CATEGORY_UNKNOWN].name) &&
        mentions(job, JOB_MESSAGE, USERS_WRAPPER);
    return knows_only_the_wrapper ||
           text_equal(own->signature, record_text(dataset, DATASET_FAILURE_SIGNATURE));
}
