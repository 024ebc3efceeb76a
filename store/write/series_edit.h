/* Puts points into a series' chunks. For the store's own use.
 *
 * Points that follow all the others go into small chunks, which are merged once they fill a whole
 * one. So the cost of a point does not depend on how many came before it. */
#pragma once

#include "store/chunks/point_chunk.h"

struct series_edit {
    struct db *db;
    struct chunk_owner series;
    bool is_untimed; /* as in a point_piece */

    struct points added; /* those that were new, in order */
    int64_t growth;      /* their count, less that of any damaged chunk that had to go */
    int64_t full_step;   /* a step that had no room for some of them, or -1 */
};

/* The points are in order. `added` goes in the arena. */
bool series_insert(struct series_edit *edit, struct points points, struct arena *arena,
                   struct error *err);
