/* Ties logs to their jobs, actors, runs, attempts and ranks. A log's links are its analysis, which
 * is made afresh when it or a record with a claim on it changes, so the order of their arrival does
 * not matter. For the store's own use. */
#pragma once

#include "store/write/log_links_scope.h"

/* Ties and saves some logs of a scope, from `*next` on, and moves that past them. */
bool log_links_step(struct workset *set, const struct map_entry **next, bool *changed,
                    struct error *err);
