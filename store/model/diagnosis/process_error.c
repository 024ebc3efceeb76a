#include "store/model/diagnosis/process_error.h"

#include "store/base/text.h"

static bool is_the_same(const struct exception *logged, const struct exception *stated)
{
    return logged->cause.text && strstr(logged->outermost, stated->outermost);
}

/* A log has the whole of what the record's text has in part, and lines to point at. */
static struct exception exception_of(const struct failed_process *process)
{
    const struct log_ending *text = process->stated, *log = process->logged;
    const struct exception *stated =
        text->exception.cause.text || text->error.text ? &text->exception : &text->survived;
    if (!stated->cause.text)
        return log->exception;
    const bool is_partial = stated->is_cut || clue_has_role(&stated->cause, ROLE_WRAPPER);
    const struct exception *logged =
        is_the_same(&log->survived, stated) && !log->exception.cause.text ? &log->survived
                                                                          : &log->exception;
    const bool is_fuller =
        is_the_same(logged, stated) || logged->ended_training || (is_partial && logged->cause.text);
    return is_fuller && (clue_explains(&logged->cause) || !clue_explains(&stated->cause)) ? *logged
                                                                                          : *stated;
}

static struct clue error_of(const struct failed_process *process)
{
    const struct clue *stated = &process->stated->error, *logged = &process->logged->error;
    return logged->text && (!clue_explains(stated) || stated->rule == logged->rule) ? *logged
                                                                                    : *stated;
}

/* Whether another line explains the end better than the exception does. */
static bool says_more(const struct clue *error, const struct clue *raised)
{
    if (!error->rule)
        return false;
    if (raised->rule && raised->rule->is_sites != error->rule->is_sites)
        return error->rule->is_sites;
    if (clue_explains(raised))
        return error->rule->category == raised->rule->category
                   ? error->rule->role > raised->rule->role
                   : error->rule->category == CATEGORY_GPU_HARDWARE && clue_explains(error);
    if (clue_category(raised) == CATEGORY_USER_EXCEPTION)
        return false;
    if (clue_has_role(raised, ROLE_WRAPPER))
        return error->rule->role > ROLE_WRAPPER;
    /* A process that has raised may crash on its way out. */
    if (clue_explains(error))
        return error->rule->category != CATEGORY_SEGFAULT || !error->rule->is_fatal;
    if (!raised->rule || error->rule->category == CATEGORY_SEGFAULT)
        return false;
    /* A rank that has timed out then finds its connections closed. */
    if (clue_has_role(raised, ROLE_VICTIM))
        return error->rule->role == ROLE_VICTIM &&
               error->rule->category == CATEGORY_COLLECTIVE_TIMEOUT &&
               raised->rule->category != CATEGORY_COLLECTIVE_TIMEOUT;
    return says_more_than(error->rule, raised->rule);
}

static enum weight claim_of_fault(const struct error_rule *rule)
{
    switch (rule->category) {
    case CATEGORY_NODE_LOST:
    case CATEGORY_GPU_HARDWARE:
        return WEIGHT_MACHINE;
    case CATEGORY_NETWORK_ERROR:
    case CATEGORY_RENDEZVOUS:
    case CATEGORY_COLLECTIVE_TIMEOUT:
        return rule->role == ROLE_STRONG ? WEIGHT_EXPLAINED : WEIGHT_CONNECTION;
    default:
        return WEIGHT_EXPLAINED;
    }
}

static enum weight claim_of(const struct process_error *result, bool is_gone)
{
    const struct clue *clue = &result->clue;
    const enum category category = clue_category(clue);
    if (clue_explains(clue))
        return claim_of_fault(clue->rule);
    if (clue_has_role(clue, ROLE_VICTIM))
        return category == CATEGORY_UNKNOWN         ? WEIGHT_PEER_LEFT
               : category == CATEGORY_NETWORK_ERROR ? WEIGHT_CUT_OFF
                                                    : WEIGHT_WAITED;
    if (is_gone)
        return WEIGHT_DIED;
    if (clue_has_role(clue, ROLE_WRAPPER))
        return WEIGHT_WRAPPER;
    if (result->was_raised && (!clue->rule || clue->rule->blame == BLAME_USER))
        return WEIGHT_RAISED;
    const struct failed_process *process = result->process;
    return clue->rule || (process->is_listed && process->rank >= 0) ? WEIGHT_VAGUE : WEIGHT_SILENT;
}

static enum weight weight_of(const struct process_error *result, const struct exception *raised,
                             bool ranks_are_listed)
{
    const struct failed_process *process = result->process;
    const enum weight claim = result->claim;
    if (claim < WEIGHT_UNCONFIRMED || claim == WEIGHT_MACHINE || claim == WEIGHT_DIED ||
        result->has_died)
        return claim;
    if (!result->was_raised && clue_has_role(&raised->cause, ROLE_VICTIM))
        return claim == WEIGHT_CONNECTION ? claim : WEIGHT_UNCONFIRMED;
    if (process->is_listed)
        return claim;
    if (!raised->cause.text)
        return claim == WEIGHT_VAGUE ? WEIGHT_SILENT : WEIGHT_UNCONFIRMED;
    if (!ranks_are_listed)
        return claim;
    /* Ray saw the others fail first. */
    if (!raised->ended_training)
        return WEIGHT_UNCONFIRMED;
    return claim == WEIGHT_RAISED ? WEIGHT_VAGUE : claim;
}

/* That a process crashed adds nothing to its own last words. */
static void consider_death(struct process_error *result, struct death death)
{
    const struct clue *clue = &result->clue;
    const bool has_words = result->was_raised || clue_category(clue) ||
                           clue_has_role(clue, ROLE_VICTIM) || (clue->line && result->has_died);
    if (!death.cause || (death.cause == CAUSE_WORKER_CRASHED && has_words) ||
        (clue->rule && clue->rule->cause > death.cause))
        return;
    result->death = death;
    result->is_unreachable = false;
    result->weight = result->claim = death.cause >= CAUSE_NODE_DIED        ? WEIGHT_MACHINE
                                     : death.cause == CAUSE_WORKER_CRASHED ? WEIGHT_DIED
                                                                           : WEIGHT_EXPLAINED;
}

struct process_error process_error_of(const struct failed_process *process, struct death death,
                                      bool ranks_are_listed)
{
    const struct log_ending *stated = process->stated;
    const struct clue error = error_of(process);
    struct exception raised = exception_of(process);
    const bool has_crashed = stated->has_crashed || process->logged->has_crashed;
    const bool has_vanished =
        stated->has_vanished ||
        (stated->error.rule && stated->error.rule->cause == CAUSE_WORKER_CRASHED &&
         !stated->exception.cause.text);
    /* It lived on after raising, to die of something else. */
    if (has_vanished && !raised.ended_training && !clue_has_role(&raised.cause, ROLE_VICTIM) &&
        (!clue_explains(&raised.cause) || clue_explains(&stated->error)))
        raised = (struct exception){0};

    struct process_error result = {process, error, raised.cause};
    if (raised.cause.text && !says_more(&error, &raised.cause) &&
        !(has_vanished && clue_explains(&stated->error))) {
        result.clue = raised.cause;
        result.support =
            clue_category(&error) == clue_category(&raised.cause) ? error : (struct clue){0};
        result.was_raised = true;
    }
    result.is_unreachable = has_vanished && clue_has_role(&result.clue, ROLE_DEFINITE) &&
                            !clue_category(&result.clue) && !result.clue.rule->cause;
    const bool is_gone = has_vanished || (death.cause && !raised.cause.text);
    result.has_died = !result.is_unreachable && (is_gone || (has_crashed && !raised.cause.text));
    result.claim = claim_of(&result, is_gone);
    result.weight = weight_of(&result, &raised, ranks_are_listed);
    consider_death(&result, death);
    return result;
}

struct finding process_error_finding(const struct process_error *result)
{
    const struct failed_process *process = result->process;
    if (result->death.cause) {
        struct finding finding = finding_of_death(&result->death);
        finding_quote(&finding, &process->logged->last_words, process->rank);
        return finding;
    }
    struct finding finding = finding_of_clue(&result->clue, result->was_raised, result->has_died);
    if (!finding.message)
        finding.message = process->stated->first_words.text;
    finding_quote(&finding, &result->clue, process->rank);
    finding_quote(&finding, &result->support, process->rank);
    if (finding.category == CATEGORY_SEGFAULT) {
        finding.crash_site = process->logged->crash_site.text;
        finding_quote(&finding, &process->logged->crash_site, process->rank);
    }
    if (result->has_died && !finding.quote_count)
        finding_quote(&finding, &process->logged->last_words, process->rank);
    return finding;
}
