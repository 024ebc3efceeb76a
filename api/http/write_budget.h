/* A bound on the memory of the writes that have been let in and are not yet committed. */
#pragma once

#include <stdatomic.h>

#include "store/base/error.h"

/* Above this, a body takes long enough to decode that small writes must not queue behind it. */
enum { LARGE_BODY_SIZE = 256 << 10 };

struct write_budget {
    size_t limit;
    atomic_size_t size;
};

/* Whether a write of this size would fit now. If not, ERROR_BUSY, or ERROR_TOO_LARGE if it never
 * would. A NULL write budget has room for anything. */
bool write_budget_has_room(const struct write_budget *budget, size_t size, struct error *err);

/* Raises one write's `share` to `size`, or fails as above. One that fails loses its share in the
 * same step, so of several that compete, one always gets through. */
bool write_budget_claim(struct write_budget *budget, size_t *share, size_t size, struct error *err);

/* The same, for a body that is still arriving. Large ones leave half of the budget for decoding
 * those that have arrived, and for small writes. */
bool write_budget_claim_arriving(struct write_budget *budget, size_t *share, size_t size,
                                 struct error *err);

void write_budget_lower(struct write_budget *budget, size_t *share, size_t size);
void write_budget_return(struct write_budget *budget, size_t *share);

/* Of each part of a write that does not fit whole. */
static inline size_t write_budget_part_size(const struct write_budget *budget)
{
    return budget->limit / 4;
}
