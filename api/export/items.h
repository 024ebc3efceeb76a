/* Which events a record is exported as. It comes with its history, and an attempt with its workers.
 * Each function returns how many there are. */
#pragma once

#include "api/events/source.h"
#include "store/query/query.h"

/* One; or none for a job that only restates its driver. */
size_t export_items_of_present(const struct record *record, const struct page *workers,
                               struct export_item **items, struct arena *arena);

/* One for each report, and one for an inferred end. */
size_t export_items_of_history(const struct record *record, const struct page *workers,
                               struct export_item **items, struct arena *arena);
