/* Which lines of a stderr are its own, from the stored pairings and by pairing the rest. */
#pragma once

#include "store/lines/pairing.h"

/* Those that reach into the lines from `from` to before `to`, in order. What is
 * kept in the source goes in `lasting`. */
bool echoes_own_runs(struct db *db, struct line_source *bare, int64_t from, int64_t to,
                     struct own_runs *runs, struct arena *arena, struct arena *lasting,
                     struct error *err);

/* The place after the last echo among the lines before `to`. */
bool echoes_last_before(struct db *db, const struct line_source *bare, int64_t to,
                        struct pair_place *place, struct error *err);
