#include "store/model/diagnosis/clue.h"

#include "store/model/diagnosis/error_text.h"

/* Among errors of one role, any category says more than none, and a broken GPU explains the rest.
 */
static int telling(const struct error_rule *rule)
{
    return (rule->category != CATEGORY_UNKNOWN) + (rule->category == CATEGORY_GPU_HARDWARE);
}

bool says_more_than(const struct error_rule *rule, const struct error_rule *known)
{
    if (rule->is_sites != known->is_sites)
        return rule->is_sites;
    return rule->role != known->role ? rule->role > known->role : telling(rule) > telling(known);
}

struct rule_match clue_match(const struct rulebook *book, const char *text, enum place place,
                             struct error_details *details)
{
    const struct rule_match found = rulebook_match(book, text, place);
    if (found.accused >= 0)
        details->accused = found.accused;
    if (found.rule && found.rule->category == CATEGORY_COLLECTIVE_TIMEOUT) {
        const char *type = strstr(text, "OpType=");
        details->operation = type ? type : details->operation;
        details->collective = MAX(details->collective, number_after(text, "SeqNum"));
        details->collective = MAX(details->collective, number_after(text, "enqueued NCCL work"));
    }
    return found;
}
