#include "api/http/write_budget.h"

#include <stdint.h>

static bool fits(const struct write_budget *budget, size_t others, size_t max_others, size_t size,
                 struct error *err)
{
    if (size > budget->limit)
        return error_set(err, ERROR_TOO_LARGE,
                         "the body and what it decodes to need more than the %zu bytes that all "
                         "writes share (--max-queue): send it in parts",
                         budget->limit);
    return (others <= max_others && others + size <= budget->limit) ||
           error_set(err, ERROR_BUSY,
                     "too many writes are waiting (--max-queue); nothing of this one was stored");
}

bool write_budget_has_room(const struct write_budget *budget, size_t size, struct error *err)
{
    return !budget || fits(budget, budget->size, SIZE_MAX, size, err);
}

static bool claim(struct write_budget *budget, size_t *share, size_t max_others, size_t size,
                  struct error *err)
{
    if (!budget || size <= *share)
        return true;
    size_t total = budget->size, others;
    bool ok;
    do {
        others = total - *share;
        ok = fits(budget, others, max_others, size, err);
    } while (!atomic_compare_exchange_weak(&budget->size, &total, others + (ok ? size : 0)));
    *share = ok ? size : 0;
    return ok;
}

bool write_budget_claim(struct write_budget *budget, size_t *share, size_t size, struct error *err)
{
    return claim(budget, share, SIZE_MAX, size, err);
}

bool write_budget_claim_arriving(struct write_budget *budget, size_t *share, size_t size,
                                 struct error *err)
{
    return claim(budget, share, budget && size > LARGE_BODY_SIZE ? budget->limit / 2 : SIZE_MAX,
                 size, err);
}

void write_budget_lower(struct write_budget *budget, size_t *share, size_t size)
{
    if (*share <= size)
        return;
    budget->size -= *share - size;
    *share = size;
}

void write_budget_return(struct write_budget *budget, size_t *share)
{
    write_budget_lower(budget, share, 0);
}
