#include "store/model/diagnosis/first_cause.h"

#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/diagnosis/error_text.h"
#include "store/model/diagnosis/hang.h"

enum { MOST_CULPRITS = 16 }; /* on several hosts */

struct comparison {
    const struct failed_processes *all;
    struct process_error own, *ranks;
    size_t count;
    struct arena *arena;
};

static void find_errors(struct comparison *errors, const struct record *failed)
{
    const struct failed_processes *all = errors->all;
    const bool ranks_are_listed = all->first_listed >= 0;
    errors->own = process_error_of(&all->own, (struct death){0}, ranks_are_listed);
    errors->ranks = ARENA_NEW(errors->arena, struct process_error, errors->count);
    bool failed_by_itself = errors->own.was_raised && errors->own.weight >= WEIGHT_RAISED;
    for (size_t i = 0; i < errors->count; i++) {
        const struct process_error *rank = &errors->ranks[i];
        errors->ranks[i] = process_error_of(&all->ranks[i], (struct death){0}, ranks_are_listed);
        failed_by_itself |= rank->was_raised && rank->weight >= WEIGHT_RAISED;
    }
    for (size_t i = 0; failed && i < errors->count; i++) {
        const struct failed_process *process = &all->ranks[i];
        const struct death death = process->suspect
                                       ? death_of(process->suspect, failed,
                                                  process->stated->has_vanished, failed_by_itself)
                                       : (struct death){0};
        if (death.cause)
            errors->ranks[i] = process_error_of(process, death, ranks_are_listed);
    }
}

static enum cause cause_in(const struct process_error *result)
{
    if (result->death.cause)
        return result->death.cause;
    return result->clue.rule ? result->clue.rule->cause : CAUSE_UNKNOWN;
}

/* The times of lines are often only those of their arrival, so they decide nothing. */
static bool came_before(const struct process_error *a, const struct process_error *b)
{
    if (a->weight != b->weight)
        return a->weight > b->weight;
    if (a->weight == WEIGHT_MACHINE && cause_in(a) != cause_in(b))
        return cause_in(a) > cause_in(b);
    if (a->death.cause && b->death.cause && a->death.time / SECOND != b->death.time / SECOND)
        return a->death.time < b->death.time;
    if (a->weight == WEIGHT_DIED && !clue_category(&a->clue) != !clue_category(&b->clue))
        return clue_category(&a->clue);
    if (!a->death.cause != !b->death.cause)
        return a->death.cause;
    /* Survivors tell of a lost node too. */
    if (clue_category(&a->clue) == CATEGORY_NODE_LOST &&
        clue_category(&b->clue) == CATEGORY_NODE_LOST &&
        a->process->stated->has_vanished != b->process->stated->has_vanished)
        return a->process->stated->has_vanished;
    if (a->process->is_listed != b->process->is_listed)
        return a->process->is_listed;
    return a->claim > b->claim;
}

static const struct process_error *weightiest(const struct comparison *errors)
{
    /* Beside its ranks' errors, a controller's or a launcher's log holds only their echo. */
    const bool is_echo =
        errors->all->first_listed >= 0 && !errors->own.process->stated->exception.cause.text;
    const struct process_error *first = is_echo ? errors->ranks : &errors->own;
    for (const struct process_error *rank = errors->ranks; rank < errors->ranks + errors->count;
         rank++)
        if (came_before(rank, first))
            first = rank;
    return first;
}

static void name_culprit(const struct comparison *errors, struct finding *finding, int64_t rank)
{
    const struct failed_process *process = process_of_rank(errors->all, rank);
    finding->rank = rank;
    finding->suspect = process ? process->suspect : NULL;
}

static int64_t accused_by(const struct failed_process *process)
{
    return process->stated->details.accused >= 0 ? process->stated->details.accused
                                                 : process->logged->details.accused;
}

/* The ranks that failed as the weightiest process did. */
struct alike_ranks {
    const struct process_error *first;
    size_t count, listed;
    bool is_on_one_host;
};

static struct alike_ranks group_with(const struct comparison *errors,
                                     const struct process_error *best,
                                     const struct finding *finding)
{
    const bool by_message = finding->category == CATEGORY_USER_EXCEPTION && finding->message;
    const char *signature =
        by_message ? error_signature("", finding->message, errors->arena) : NULL;
    struct alike_ranks group = {best == &errors->own ? NULL : best, .is_on_one_host = true};
    for (const struct process_error *rank = errors->ranks; rank < errors->ranks + errors->count;
         rank++) {
        /* Ranks that went on may have printed the same. */
        const bool is_only_an_echo = rank->weight == WEIGHT_UNCONFIRMED && !rank->was_raised &&
                                     best->weight > WEIGHT_UNCONFIRMED && best != &errors->own;
        if (rank->claim != best->claim || !rank->weight || is_only_an_echo)
            continue;
        const struct finding other = process_error_finding(rank);
        if (other.category != finding->category ||
            (by_message &&
             !text_equal(error_signature("", other.message, errors->arena), signature)))
            continue;
        group.first = group.first ? group.first : rank;
        group.is_on_one_host &=
            rank == group.first || processes_share_a_host(rank->process, group.first->process);
        group.count++;
        group.listed += rank->process->is_listed;
    }
    return group;
}

/* What most ranks do alike, on several hosts, is the doing of none of them. */
static bool has_a_culprit(const struct comparison *errors, const struct alike_ranks *group,
                          const struct finding *finding)
{
    if (group->count == 1 || finding->category == CATEGORY_NODE_LOST)
        return true;
    if (group->is_on_one_host)
        return group->count < errors->count || categories[finding->category].is_of_a_host;
    const struct failed_process *last = errors->ranks[errors->count - 1].process;
    const uint64_t world_size = MAX(errors->count, (uint64_t)last->rank + 1);
    if (2 * group->count == world_size)
        return group->listed == 1 || !last->suspect; /* unknown hosts may be one */
    return 2 * group->count < world_size && group->count <= MOST_CULPRITS;
}

static void explain_fault(const struct comparison *errors, const struct process_error *best,
                          struct finding *finding)
{
    if (finding->category == CATEGORY_INTERRUPTED || finding->category == CATEGORY_DRIVER_LOST)
        return;
    const struct alike_ranks group = group_with(errors, best, finding);
    const int64_t accused = accused_by(&errors->all->own);
    if (group.first)
        finding_quote(finding, &group.first->clue, group.first->process->rank);
    if (group.first && has_a_culprit(errors, &group, finding)) {
        /* A launcher knows which of its ranks failed first. */
        const struct failed_process *named =
            group.count > 1 ? process_of_rank(errors->all, accused) : NULL;
        const bool is_named =
            named && errors->ranks[named - errors->all->ranks].claim == best->claim;
        name_culprit(errors, finding, is_named ? accused : group.first->process->rank);
    } else if (!group.first) {
        name_culprit(errors, finding, accused);
    }
    if (best->is_unreachable && group.count > 1 && group.count < errors->count &&
        group.is_on_one_host)
        finding_recategorise(finding, CATEGORY_NODE_LOST);
}

static void explain_wait(const struct comparison *errors, struct finding *finding)
{
    int64_t rank = errors->own.weight == WEIGHT_WAITED ? accused_by(&errors->all->own) : -1;
    for (size_t i = 0; i < errors->count && rank < 0; i++)
        rank = accused_by(errors->ranks[i].process);
    const struct failed_process *straggler =
        rank < 0 ? find_straggler(errors->ranks, errors->count, errors->arena)
                 : process_of_rank(errors->all, rank);
    name_culprit(errors, finding, straggler ? straggler->rank : rank);
    if (straggler)
        finding_quote(finding, &straggler->logged->last_words, straggler->rank);
}

/* Nothing is known but that connections ended. */
static void explain_disconnection(const struct comparison *errors, const struct process_error *best,
                                  struct finding *finding)
{
    size_t silent = 0, cut_off = 0, listed = 0;
    const struct failed_process *quiet = NULL;
    for (const struct process_error *rank = errors->ranks; rank < errors->ranks + errors->count;
         rank++) {
        cut_off += rank->weight == WEIGHT_CUT_OFF;
        listed += rank->process->is_listed;
        if (!is_a_victims(rank->weight)) {
            silent++;
            quiet = rank->process;
        }
    }
    const size_t victims = errors->count - silent;
    const bool are_all_known = victims > 1 && errors->ranks->process->suspect;
    if (!silent && are_all_known)
        finding_recategorise(finding, CATEGORY_NETWORK_ERROR); /* since no rank had left */
    if (cut_off == 1 && listed == 1 && best->process->is_listed && victims > 1) {
        name_culprit(errors, finding, best->process->rank); /* the others then lost it */
    } else if (silent == 1 && are_all_known && quiet->logged->first_words.text) {
        finding_recategorise(finding, CATEGORY_UNKNOWN);
        name_culprit(errors, finding, quiet->rank);
        finding_quote(finding, &quiet->logged->last_words, quiet->rank);
    }
}

/* Ray and launchers see what a process that is killed cannot report. */
static bool tells_of_a_death(const struct clue *clue, int64_t accused)
{
    const enum category category = clue_category(clue);
    return (clue_explains(clue) || (accused >= 0 && clue_has_role(clue, ROLE_VAGUE))) &&
           (category == CATEGORY_SEGFAULT || category == CATEGORY_HOST_OOM ||
            category == CATEGORY_NODE_LOST || category == CATEGORY_GPU_HARDWARE);
}

static bool explain_by_log(const struct comparison *errors, const struct log_ending *ending,
                           struct first_cause *found)
{
    const struct clue *clue = ending->exception.cause.text && !ending->has_crashed
                                  ? &ending->exception.cause
                                  : &ending->error;
    if (!tells_of_a_death(clue, ending->details.accused))
        return false;
    const struct finding before = found->finding;
    found->finding = finding_of_clue(clue, false, true);
    found->finding.crash_site =
        clue_category(clue) == CATEGORY_SEGFAULT ? ending->crash_site.text : NULL;
    finding_quote(&found->finding, clue, -1);
    name_culprit(errors, &found->finding,
                 found->weight == WEIGHT_DIED ? before.rank : ending->details.accused);
    found->weight = WEIGHT_EXPLAINED;
    return true;
}

static void look_in_other_logs(const struct comparison *errors, struct first_cause *found)
{
    const struct failed_processes *all = errors->all;
    const bool is_unexplained = !found->finding.category && found->weight != WEIGHT_SILENT;
    if (!is_unexplained && !is_a_victims(found->weight))
        return;
    bool is_found = explain_by_log(errors, all->own.logged, found);
    for (size_t i = all->relayed_count; i-- && !is_found;)
        is_found = explain_by_log(errors, all->relayed[i], found);
}

static int64_t reporter_of(const struct comparison *errors, const struct process_error *best)
{
    if (best->process->is_listed && best->was_raised && best != &errors->own &&
        !is_a_victims(best->weight))
        return best->process->rank;
    if (errors->all->first_listed >= 0)
        return errors->all->first_listed;
    return best->weight ? best->process->rank : -1;
}

struct first_cause find_first_cause(const struct failed_processes *all, const struct record *failed,
                                    struct arena *arena)
{
    struct comparison errors = {all, .count = all->rank_count, arena};
    find_errors(&errors, failed);
    const struct process_error *best = weightiest(&errors);
    struct first_cause found = {process_error_finding(best), best->weight, best->was_raised,
                                best->was_raised && !best->clue.rule && !best->death.cause};
    if (best->weight == WEIGHT_SILENT)
        found.finding = finding_of_category(CATEGORY_UNKNOWN, all->own.stated->first_words.text);
    else if (best->weight == WEIGHT_WAITED)
        explain_wait(&errors, &found.finding);
    else if (is_a_victims(best->weight))
        explain_disconnection(&errors, best, &found.finding);
    else
        explain_fault(&errors, best, &found.finding);
    look_in_other_logs(&errors, &found);
    found.finding.reported_by_rank = reporter_of(&errors, best);
    return found;
}
