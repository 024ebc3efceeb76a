/* All that a world holds, as its API shows it: for comparing one world with another. */
#pragma once

#include "tests/support/requests.h"

/* Follows `next` to the last page. `target` must have a query. The reply is one list of items. */
const struct reply *get_every_page(struct world *world, const char *target);

/* Every record of every kind, with its timeline and what it holds. */
void assert_same_state(struct world *world, struct world *other);

/* Holds the counters against summaries that count the records themselves. */
void assert_counters_are_exact(struct world *world);
