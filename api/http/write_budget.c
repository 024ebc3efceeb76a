#include "api/http/write_budget.h"

static bool fits(const struct backlog *backlog, size_t others, size_t size, struct error *err)
{
    if (size > backlog->limit)
        return error_set(err, ERROR_TOO_LARGE,
                         "the body and what it decodes to need more than the %zu bytes that all "
                         "writes share (--max-queue): send it in parts",
                         backlog->limit);
    return others + size <= backlog->limit ||
           error_set(err, ERROR_BUSY,
                     "too many writes are waiting (--max-queue); nothing of this one was stored");
}

bool backlog_has_room(const struct backlog *backlog, size_t size, struct error *err)
{
    return !backlog || fits(backlog, backlog->size, size, err);
}

bool backlog_claim(struct backlog *backlog, size_t *share, size_t size, struct error *err)
{
    if (!backlog || size <= *share)
        return true;
    size_t total = backlog->size, others;
    bool ok;
    do {
        others = total - *share;
        ok = fits(backlog, others, size, err);
    } while (!atomic_compare_exchange_weak(&backlog->size, &total, others + (ok ? size : 0)));
    *share = ok ? size : 0;
    return ok;
}

void backlog_return(struct backlog *backlog, size_t *share)
{
    if (*share)
        backlog->size -= *share;
    *share = 0;
}
