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
        struct pairing *pairing = ARENA_NEW(lasting, struct pairing, 1);
        if (!pair_lines(db, bare, (struct pair_place){0}, bare->to, 0, pairing, lasting, err))
            return false;
        bare->unstored = pairing;
    }
    *runs = (struct own_runs){0};
    add_runs(runs, bare->unstored->runs, from, to, arena);
    return true;
}

bool echoes_last_before(struct db *db, const struct line_source *bare, int64_t to,
                        struct pair_place *place, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct pairing pairing;
    if (!pair_lines(db, bare, (struct pair_place){0}, to, 0, &pairing, &arena, err))
        return false;
    *place = pairing.end;
    return true;
}
