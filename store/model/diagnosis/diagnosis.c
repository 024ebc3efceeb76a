#include "store/model/diagnosis/diagnosis.h"

#include "store/base/text.h"
#include "store/model/diagnosis/dataset_failure.h"
#include "store/model/diagnosis/first_cause.h"
#include "store/model/diagnosis/job_failure.h"
#include "store/model/kinds.h"

/* In our JSON a quote inside a string has a backslash, so no message can pass for the key. */
static const char *word_in(const char *json, const char *key, struct arena *arena)
{
    const char *start = arena_printf(arena, "\"%s\":\"", key), *found = strstr(json, start);
    return found ? arena_copy(arena, found + strlen(start), strcspn(found + strlen(start), "\""))
                 : NULL;
}

struct diagnosis diagnosis_inherit(const struct record *from, struct arena *arena)
{
    const struct value *fields = &from->values[from->kind->failure_field];
    return (struct diagnosis){fields[0].text,
                              fields[1].text,
                              fields[2].text,
                              word_in(fields[0].text, "category", arena),
                              word_in(fields[0].text, "blame", arena),
                              .is_inherited = true};
}

static bool is_diagnosed(const struct record *record)
{
    return record && value_is_set(record_failure(record, FAILURE_JSON));
}

static struct finding find_in_text(const struct rulebook *book, const struct record *record,
                                   bool *is_controllers, struct arena *arena)
{
    const struct failed_processes all =
        processes_of_text(book, record_text(record, record->kind->detail_field), arena);
    *is_controllers = all.is_controllers;
    return find_first_cause(&all, NULL, arena).finding;
}

/* A run can fail for a reason of its own after its last attempt failed for another. */
static bool failed_with(const struct rulebook *book, const struct record *run,
                        const struct record *attempt, struct arena *arena)
{
    if (!is_diagnosed(attempt) ||
        !value_equal(attempt->values[FIELD_STATUS], run->values[FIELD_STATUS]))
        return false;
    bool is_controllers;
    const char *attempts = find_in_text(book, attempt, &is_controllers, arena).message;
    const struct finding stated = find_in_text(book, run, &is_controllers, arena);
    if (!stated.message || (attempts && text_equal(stated.message, attempts)))
        return true;
    const struct diagnosis known = diagnosis_inherit(attempt, arena);
    const bool is_alike = text_equal(known.cause, cause_names[stated.cause]);
    /* A node's loss is one failure in any words, and the attempt knows which node. */
    if (stated.cause || stated.category)
        return stated.cause >= CAUSE_NODE_DIED && is_alike;
    const bool has_a_category =
        known.category && !text_equal(known.category, categories[CATEGORY_UNKNOWN].name);
    return !is_controllers && (!is_alike || has_a_category);
}

/* Ray's memory monitor kills a worker, and the error of that can crash the controller. */
static bool lost_a_worker_to_memory(const struct failure_evidence *evidence)
{
    for (size_t i = 0; i < evidence->suspect_count; i++)
        if (death_of(&evidence->suspects[i], evidence->record, false, false).cause ==
            CAUSE_OUT_OF_MEMORY)
            return true;
    return false;
}

/* Otherwise workers die of an abort, not the other way round. To Ray Train, a driver that `ray job
 * stop` ended has merely died. */
static bool find_abort(const struct rulebook *book, const struct failure_evidence *evidence,
                       struct finding *finding, struct arena *arena)
{
    bool is_controllers;
    *finding = find_in_text(book, evidence->record, &is_controllers, arena);
    if (evidence->job && was_aborted(evidence->record) &&
        (!finding->cause || finding->cause == CAUSE_DRIVER_DIED) &&
        was_aborted_by(evidence->record, evidence->job)) {
        *finding = finding_of_category(CATEGORY_INTERRUPTED, "Its job was stopped.");
        finding->dead = evidence->job;
    }
    return finding->cause == CAUSE_INTERRUPTED ||
           (finding->cause == CAUSE_DRIVER_DIED && !lost_a_worker_to_memory(evidence));
}

/* A loss that is no longer finite explains an end that nothing else does. */
static void consider_divergence(const struct failure_evidence *evidence,
                                const struct failed_processes *all, struct first_cause *found)
{
    if (was_aborted(evidence->record) ||
        !(found->is_guess || (found->weight <= WEIGHT_WRAPPER && !found->finding.cause)))
        return;
    const struct failed_process *process = process_of_rank(all, found->finding.rank);
    if (!process)
        process = all->rank_count ? all->ranks : &all->own;
    if (process->logged->has_diverged)
        finding_quote(&found->finding, &process->logged->last_progress, process->rank);
    if (process->logged->has_diverged || evidence->has_diverged)
        finding_recategorise(&found->finding, CATEGORY_NAN_DIVERGENCE);
}

static struct diagnosis examine(const struct rulebook *book,
                                const struct failure_evidence *evidence, bool is_provisional,
                                struct arena *arena)
{
    SCOPED(arena) scratch = {0};
    const struct record *record = evidence->record;
    const bool is_job = record->kind == &job_kind;
    if (failed_with(book, record, evidence->last_attempt, &scratch))
        return diagnosis_inherit(evidence->last_attempt, arena);
    struct first_cause found = {0};
    if (!is_job && find_abort(book, evidence, &found.finding, &scratch))
        return finding_conclude(&found.finding, record, is_provisional, arena);

    const struct failed_processes all = processes_of(book, evidence, &scratch);
    found = find_first_cause(&all, record, &scratch);
    if (is_job && is_diagnosed(evidence->failed_run) &&
        job_failed_with_its_run(evidence, &all, &found))
        return diagnosis_inherit(evidence->failed_run, arena);
    if (is_job)
        explain_job(evidence, &all, &found, &scratch);
    consider_divergence(evidence, &all, &found);
    return finding_conclude(&found.finding, record, is_provisional, arena);
}

struct diagnosis diagnose(const struct rulebook *book, const struct failure_evidence *evidence,
                          struct arena *arena)
{
    if (evidence->record->kind == &dataset_kind)
        return diagnose_dataset(book, evidence, arena);
    const struct diagnosis own = examine(book, evidence, false, arena);
    return job_failed_with_its_dataset(evidence, &own)
               ? diagnosis_inherit(evidence->failed_dataset, arena)
               : own;
}

struct diagnosis diagnose_provisionally(const struct failure_evidence *evidence,
                                        struct arena *arena)
{
    return examine(rulebook_built_in(), evidence, true, arena);
}
