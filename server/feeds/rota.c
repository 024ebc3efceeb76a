#include "server/feeds/rota.h"

void rota_add(struct rota *rota, struct rota_place *place, struct arena *arena)
{
    place->has_left = false;
    if (place->is_member)
        return;
    place->is_member = place->is_due = true;
    ARENA_PUSH(arena, rota->places, rota->count) = place;
}

/* Keeps `newest` in order, with NULLs last. */
static void rank(struct rota_place *newest[ROTA_NEWEST], struct rota_place *place)
{
    for (size_t i = ROTA_NEWEST; i-- > 0 && (!newest[i] || newest[i]->changed < place->changed);) {
        if (i + 1 < ROTA_NEWEST)
            newest[i + 1] = newest[i];
        newest[i] = place;
    }
}

void rota_plan(struct rota *rota, int64_t now)
{
    struct rota_place *newest[ROTA_NEWEST] = {0};
    size_t kept = 0;
    for (size_t i = 0; i < rota->count; i++) {
        struct rota_place *place = rota->places[i];
        if (place->has_left) {
            *place = (struct rota_place){place->folder};
            rota->next -= kept < rota->next;
            continue;
        }
        rota->places[kept++] = place;
        place->is_due = place->is_lively = place->busy_until > now;
        rank(newest, place);
    }
    rota->count = kept;
    for (size_t i = 0; i < ROTA_NEWEST && newest[i]; i++)
        newest[i]->is_due = newest[i]->is_lively = true;
    for (size_t i = 0; i < MIN(kept, ROTA_IN_TURN); i++) {
        rota->next %= kept;
        rota->places[rota->next++]->is_due = true;
    }
}

void rota_note_change(struct rota_place *place, int64_t now)
{
    place->busy_until = now + ROTA_BUSY_FOR;
}

void rota_note_look(struct rota_place *place, int64_t changed, int64_t now)
{
    if (place->changed && place->changed != changed)
        rota_note_change(place, now);
    place->changed = changed;
}
