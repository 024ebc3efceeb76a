#include "store/model/diagnosis/job_failure.h"

#include <signal.h>

#include "store/base/text.h"
#include "store/model/kinds.h"

static enum category category_of_error_type(const char *type)
{
    static const struct {
        const char *part;
        enum category category;
    } types[] = {
        {"UNSCHEDULABLE", CATEGORY_UNSCHEDULABLE},
        {"START_TIMEOUT", CATEGORY_UNSCHEDULABLE},
        {"SUPERVISOR_ACTOR_DIED", CATEGORY_DRIVER_LOST},
        {"RUNTIME_ENV_SETUP", CATEGORY_MISSING_MODULE},
    };
    for (size_t i = 0; type && i < COUNT(types); i++)
        if (strstr(type, types[i].part))
            return types[i].category;
    return CATEGORY_UNKNOWN;
}

/* A shell gives 128 and the signal's number; Python, the number negated. 0 if there was none. */
static int64_t signal_of(const struct record *job)
{
    const int64_t code = job->values[JOB_DRIVER_EXIT_CODE].integer;
    return code < 0 ? -MAX(code, -INT32_MAX) : code > 128 && code < 160 ? code - 128 : 0;
}

bool job_failed_with_its_run(const struct failure_evidence *evidence,
                             const struct failed_processes *all, const struct first_cause *found)
{
    const struct record *job = evidence->record, *run = evidence->failed_run;
    if (signal_of(job) || was_aborted(run) ||
        category_of_error_type(record_text(job, JOB_ERROR_TYPE)))
        return false;
    const char *of_run = record_text(run, run->kind->detail_field),
               *message = found->finding.message;
    return all->first_listed >= 0 || found->weight < WEIGHT_UNCONFIRMED ||
           (of_run && message && strstr(of_run, message));
}

static const char *own_last_words(const struct failed_processes *all)
{
    const struct log_ending *ending =
        all->own.stated->last_words.text ? all->own.stated : all->own.logged;
    const char *text = ending->last_words.text;
    return text && !ending->last_words.rule ? text + strspn(text, " \t") : NULL;
}

/* The last lines of a driver's log are often its workers', which Ray relays late. */
static void read_relayed_lines(const struct failed_processes *all, struct first_cause *found)
{
    for (size_t i = 0; i < all->relayed_count; i++) {
        const struct failed_process process = {-1, NULL, ending_finish(NULL), all->relayed[i]};
        const struct process_error result = process_error_of(&process, (struct death){0}, false);
        if (result.weight > found->weight) {
            found->finding = process_error_finding(&result);
            found->weight = result.weight;
        }
    }
}

/* Of an actor's death the driver hears only that it happened. */
static void consider_deaths(const struct failure_evidence *evidence, struct finding *finding)
{
    struct death best = {0};
    const struct suspect *culprit = NULL;
    for (size_t i = 0; i < evidence->suspect_count; i++) {
        const struct suspect *suspect = &evidence->suspects[i];
        const struct death death = death_of(suspect, evidence->record, true, false);
        const bool is_its_own = suspect->actor || finding->category == CATEGORY_NODE_LOST;
        if (death.cause && is_its_own &&
            (death.cause > best.cause || (death.cause == best.cause && death.time > best.time))) {
            best = death;
            culprit = suspect;
        }
    }
    if (!culprit || best.cause < finding->cause)
        return;
    if (best.cause > finding->cause && !finding->category) {
        const int64_t rank = finding->rank, reporter = finding->reported_by_rank;
        *finding = finding_of_death(&best);
        finding->rank = rank;
        finding->reported_by_rank = reporter;
    }
    if (best.cause == finding->cause) {
        finding->dead = best.dead;
        finding->suspect = culprit;
    }
}

static void explain_signal(int64_t signal, const struct failed_processes *all,
                           struct first_cause *found)
{
    struct finding *finding = &found->finding;
    const bool has_crashed = all->own.stated->has_crashed || all->own.logged->has_crashed;
    const bool is_a_crash = signal == SIGSEGV || signal == SIGILL || signal == SIGFPE;
    /* Otherwise it had survived whatever its log shows. */
    if (!has_crashed || !finding->category) {
        const char *message = all->exit_line ? all->exit_line : all->own.stated->first_words.text;
        *finding = finding_of_category(signal == SIGINT ? CATEGORY_INTERRUPTED
                                       : is_a_crash     ? CATEGORY_SEGFAULT
                                                        : CATEGORY_DRIVER_LOST,
                                       message);
    }
    if (finding->cause == CAUSE_WORKER_CRASHED)
        finding->cause = CAUSE_DRIVER_DIED;
}

void explain_job(const struct failure_evidence *evidence, const struct failed_processes *all,
                 struct first_cause *found, struct arena *arena)
{
    struct finding *finding = &found->finding;
    const enum category by_type =
        category_of_error_type(record_text(evidence->record, JOB_ERROR_TYPE));
    const int64_t signal = signal_of(evidence->record);
    const char *last_words = own_last_words(all);
    if ((by_type || signal) && finding->cause < CAUSE_OUT_OF_MEMORY) {
        /* A full disk or a broken network can be why packages were not installed. */
        if (by_type &&
            (by_type != CATEGORY_MISSING_MODULE || finding->blame != BLAME_INFRASTRUCTURE))
            finding_recategorise(finding, by_type);
        if (!by_type)
            explain_signal(signal, all, found);
        found->is_guess = false;
        return;
    }
    if (found->weight == WEIGHT_WRAPPER || (!found->weight && !last_words))
        read_relayed_lines(all, found);
    if (finding->cause >= CAUSE_WORKER_CRASHED || found->weight == WEIGHT_WRAPPER ||
        (!found->weight && !last_words))
        consider_deaths(evidence, finding);
    if (!found->weight && !finding->dead && all->exit_line)
        finding->message =
            last_words ? arena_printf(arena, "%s: %s", all->exit_line, last_words) : all->exit_line;
}
