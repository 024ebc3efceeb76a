/* A bound on the memory of the writes that have been let in and are not yet committed. */
#pragma once

#include <stdatomic.h>

#include "store/base/error.h"

struct backlog {
    size_t limit;
    atomic_size_t size;
};

/* Whether a write of this size would fit now. If not, ERROR_BUSY, or ERROR_TOO_LARGE if it never
 * would. A NULL backlog has room for anything. */
bool backlog_has_room(const struct backlog *backlog, size_t size, struct error *err);

/* Raises one write's `share` to `size`, or fails as above. One that fails loses its share in the
 * same step, so of several that compete, one always gets through. */
bool backlog_claim(struct backlog *backlog, size_t *share, size_t size, struct error *err);
void backlog_return(struct backlog *backlog, size_t *share);
