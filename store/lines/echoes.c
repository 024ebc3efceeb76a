#include "store/lines/echoes.h"

static void add_runs(struct own_runs *runs, struct own_runs more, int64_t from, int64_t to,
                     struct arena *arena)
{
    size_t first = 0;
    for (size_t high = more.count; first < high;) {
        const size_t middle = first + (high - first) / 2;
        if (more.items[middle].to <= from)
            first = middle + 1;
        else
            high = middle;
    }
    for (size_t i = first; i < more.count && more.items[i].from < to; i++)
        ARENA_PUSH(arena, runs->items, runs->count) = more.items[i];
}

bool echoes_own_runs(struct db *db, struct line_source *bare, int64_t from, int64_t to,
                     struct own_runs *runs, struct arena *arena, struct arena *lasting,
                     struct error *err)
{
    if (!bare->unstored) {
        bare->unstored = ARENA_NEW(lasting, struct pairing, 1);
        if (!pairings_find_place(db, source_pair(bare), INT64_MAX, &bare->unstored->start, err))
            return false;
    }
    struct pairing *rest = bare->unstored;
    struct own_runs stored = {0};
    if ((from < rest->start.line &&
         !pairings_select(db, source_pair(bare), from, to, &stored, arena, err)) ||
        (to > rest->start.line && !rest->is_done &&
         !pair_lines(db, bare, rest->start, bare->to, 0, rest, lasting, err)))
        return false;
    *runs = (struct own_runs){0};
    add_runs(runs, stored, from, to, arena);
    add_runs(runs, rest->runs, from, to, arena);
    return true;
}

bool echoes_last_before(struct db *db, const struct line_source *bare, int64_t to,
                        struct pair_place *place, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct pairing pairing;
    if (!pairings_find_place(db, source_pair(bare), to, place, err) ||
        !pair_lines(db, bare, *place, to, 0, &pairing, &arena, err))
        return false;
    *place = pairing.end;
    return true;
}
