#include "store/model/diagnosis/first_cause.h"

#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/diagnosis/error_text.h"
#include "store/model/diagnosis/hang.h"

struct hearing {
    const struct witnesses *all;
    struct testimony own, *ranks;
    size_t count;
    struct arena *arena;
};

static void hear(struct hearing *hearing, const struct record *failed)
{
    const struct witnesses *all = hearing->all;
    const bool ranks_are_listed = all->first_listed >= 0;
    hearing->own = testimony_of(&all->own, (struct death){0}, ranks_are_listed);
    hearing->ranks = ARENA_NEW(hearing->arena, struct testimony, hearing->count);
    bool failed_by_itself = hearing->own.was_raised && hearing->own.weight >= WEIGHT_RAISED;
    for (size_t i = 0; i < hearing->count; i++) {
        const struct testimony *rank = &hearing->ranks[i];
        hearing->ranks[i] = testimony_of(&all->ranks[i], (struct death){0}, ranks_are_listed);
        failed_by_itself |= rank->was_raised && rank->weight >= WEIGHT_RAISED;
    }
    for (size_t i = 0; failed && i < hearing->count; i++) {
        const struct witness *witness = &all->ranks[i];
        const struct death death = witness->suspect
                                       ? death_of(witness->suspect, failed,
                                                  witness->stated->has_vanished, failed_by_itself)
                                       : (struct death){0};
        if (death.cause)
            hearing->ranks[i] = testimony_of(witness, death, ranks_are_listed);
    }
}

static enum cause cause_in(const struct testimony *testimony)
{
    if (testimony->death.cause)
        return testimony->death.cause;
    return testimony->clue.rule ? testimony->clue.rule->cause : CAUSE_UNKNOWN;
}

/* The times of lines are often only those of their arrival, so they decide nothing. */
static bool came_before(const struct testimony *a, const struct testimony *b)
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
    if (a->witness->is_listed != b->witness->is_listed)
        return a->witness->is_listed;
    return a->merit > b->merit;
}

static const struct testimony *weightiest(const struct hearing *hearing)
{
    /* Beside its ranks' errors, a controller's or a launcher's log holds only their echo. */
    const bool is_echo =
        hearing->all->first_listed >= 0 && !hearing->own.witness->stated->exception.cause.text;
    const struct testimony *first = is_echo ? hearing->ranks : &hearing->own;
    for (const struct testimony *rank = hearing->ranks; rank < hearing->ranks + hearing->count;
         rank++)
        if (came_before(rank, first))
            first = rank;
    return first;
}

static void name_culprit(const struct hearing *hearing, struct finding *finding, int64_t rank)
{
    const struct witness *witness = witness_of_rank(hearing->all, rank);
    finding->rank = rank;
    finding->suspect = witness ? witness->suspect : NULL;
}

static int64_t accused_by(const struct witness *witness)
{
    return witness->stated->accused >= 0 ? witness->stated->accused : witness->logged->accused;
}

/* The ranks that failed as the weightiest process did. */
struct alike_ranks {
    const struct testimony *first;
    size_t count;
    bool is_on_one_host;
};

static struct alike_ranks group_with(const struct hearing *hearing, const struct testimony *best,
                                     const struct finding *finding)
{
    const bool by_message = finding->category == CATEGORY_USER_EXCEPTION && finding->message;
    const char *signature =
        by_message ? error_signature("", finding->message, hearing->arena) : NULL;
    struct alike_ranks group = {best == &hearing->own ? NULL : best, .is_on_one_host = true};
    for (const struct testimony *rank = hearing->ranks; rank < hearing->ranks + hearing->count;
         rank++) {
        /* Ranks that went on may have printed the same. */
        const bool is_only_an_echo = rank->weight == WEIGHT_UNCONFIRMED && !rank->was_raised &&
                                     best->weight > WEIGHT_UNCONFIRMED && best != &hearing->own;
        if (rank->merit != best->merit || !rank->weight || is_only_an_echo)
            continue;
        const struct finding other = testimony_finding(rank);
        if (other.category != finding->category ||
            (by_message &&
             !text_equal(error_signature("", other.message, hearing->arena), signature)))
            continue;
        group.first = group.first ? group.first : rank;
        group.is_on_one_host &=
            rank == group.first || witnesses_share_a_host(rank->witness, group.first->witness);
        group.count++;
    }
    return group;
}

/* What most ranks do alike, on several hosts, is the doing of none of them. */
static bool has_a_culprit(const struct hearing *hearing, const struct alike_ranks *group,
                          const struct finding *finding)
{
    if (group->count == 1 || finding->category == CATEGORY_NODE_LOST)
        return true;
    if (group->is_on_one_host)
        return group->count < hearing->count || categories[finding->category].is_of_a_host;
    return 2 * group->count <= hearing->count;
}

static void explain_fault(const struct hearing *hearing, const struct testimony *best,
                          struct finding *finding)
{
    if (finding->category == CATEGORY_INTERRUPTED || finding->category == CATEGORY_DRIVER_LOST)
        return;
    const struct alike_ranks group = group_with(hearing, best, finding);
    const int64_t accused = accused_by(&hearing->all->own);
    if (group.first)
        finding_quote(finding, &group.first->clue, group.first->witness->rank);
    if (group.first && has_a_culprit(hearing, &group, finding)) {
        /* A launcher knows which of its ranks failed first. */
        const struct witness *named =
            group.count > 1 ? witness_of_rank(hearing->all, accused) : NULL;
        const bool is_named =
            named && hearing->ranks[named - hearing->all->ranks].merit == best->merit;
        name_culprit(hearing, finding, is_named ? accused : group.first->witness->rank);
    } else if (!group.first) {
        name_culprit(hearing, finding, accused);
    }
    if (best->is_unreachable && group.count > 1 && group.count < hearing->count &&
        group.is_on_one_host)
        finding_recategorise(finding, CATEGORY_NODE_LOST);
}

static void explain_wait(const struct hearing *hearing, struct finding *finding)
{
    int64_t rank = hearing->own.weight == WEIGHT_WAITED ? accused_by(&hearing->all->own) : -1;
    for (size_t i = 0; i < hearing->count && rank < 0; i++)
        rank = accused_by(hearing->ranks[i].witness);
    const struct witness *straggler =
        rank < 0 ? find_straggler(hearing->ranks, hearing->count, hearing->arena)
                 : witness_of_rank(hearing->all, rank);
    name_culprit(hearing, finding, straggler ? straggler->rank : rank);
    if (straggler)
        finding_quote(finding, &straggler->logged->last_words, straggler->rank);
}

/* Nothing is known but that connections ended. */
static void explain_disconnection(const struct hearing *hearing, const struct testimony *best,
                                  struct finding *finding)
{
    size_t silent = 0, cut_off = 0, listed = 0;
    const struct witness *quiet = NULL;
    for (const struct testimony *rank = hearing->ranks; rank < hearing->ranks + hearing->count;
         rank++) {
        cut_off += rank->weight == WEIGHT_CUT_OFF;
        listed += rank->witness->is_listed;
        if (!is_a_victims(rank->weight)) {
            silent++;
            quiet = rank->witness;
        }
    }
    const size_t victims = hearing->count - silent;
    const bool are_all_known = victims > 1 && hearing->ranks->witness->suspect;
    if (!silent && are_all_known)
        finding_recategorise(finding, CATEGORY_NETWORK_ERROR); /* since no rank had left */
    if (cut_off == 1 && listed == 1 && best->witness->is_listed && victims > 1) {
        name_culprit(hearing, finding, best->witness->rank); /* the others then lost it */
    } else if (silent == 1 && are_all_known && quiet->logged->first_words.text) {
        finding_recategorise(finding, CATEGORY_UNKNOWN);
        name_culprit(hearing, finding, quiet->rank);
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

static bool consult(const struct hearing *hearing, const struct account *account,
                    struct first_cause *found)
{
    const struct clue *clue = account->exception.cause.text && !account->has_crashed
                                  ? &account->exception.cause
                                  : &account->error;
    if (!tells_of_a_death(clue, account->accused))
        return false;
    const struct finding before = found->finding;
    found->finding = finding_of_clue(clue, false, true);
    found->finding.crash_site =
        clue_category(clue) == CATEGORY_SEGFAULT ? account->crash_site.text : NULL;
    finding_quote(&found->finding, clue, -1);
    name_culprit(hearing, &found->finding,
                 found->weight == WEIGHT_DIED ? before.rank : account->accused);
    found->weight = WEIGHT_EXPLAINED;
    return true;
}

static void consult_bystanders(const struct hearing *hearing, struct first_cause *found)
{
    const struct witnesses *all = hearing->all;
    const bool is_unexplained = !found->finding.category && found->weight != WEIGHT_SILENT;
    if (!is_unexplained && !is_a_victims(found->weight))
        return;
    bool is_found = consult(hearing, all->own.logged, found);
    for (size_t i = all->relayed_count; i-- && !is_found;)
        is_found = consult(hearing, all->relayed[i], found);
}

static int64_t reporter_of(const struct hearing *hearing, const struct testimony *best)
{
    if (best->witness->is_listed && best->was_raised && best != &hearing->own &&
        !is_a_victims(best->weight))
        return best->witness->rank;
    if (hearing->all->first_listed >= 0)
        return hearing->all->first_listed;
    return best->weight ? best->witness->rank : -1;
}

struct first_cause find_first_cause(const struct witnesses *all, const struct record *failed,
                                    struct arena *arena)
{
    struct hearing hearing = {all, .count = all->rank_count, arena};
    hear(&hearing, failed);
    const struct testimony *best = weightiest(&hearing);
    struct first_cause found = {testimony_finding(best), best->weight, best->was_raised,
                                best->was_raised && !best->clue.rule && !best->death.cause};
    if (best->weight == WEIGHT_SILENT)
        found.finding = finding_of_category(CATEGORY_UNKNOWN, all->own.stated->first_words.text);
    else if (best->weight == WEIGHT_WAITED)
        explain_wait(&hearing, &found.finding);
    else if (is_a_victims(best->weight))
        explain_disconnection(&hearing, best, &found.finding);
    else
        explain_fault(&hearing, best, &found.finding);
    consult_bystanders(&hearing, &found);
    found.finding.reported_by_rank = reporter_of(&hearing, best);
    return found;
}
