#include "store/model/lanes.h"

static void add_lane(struct lanes *lanes, struct span_lane lane, struct arena *arena)
{
    size_t place = lanes->count;
    ARENA_PUSH(arena, lanes->items, lanes->count) = lane;
    for (; place && lanes->items[(place - 1) / 2].busy_until > lane.busy_until;
         place = (place - 1) / 2)
        lanes->items[place] = lanes->items[(place - 1) / 2];
    lanes->items[place] = lane;
}

static void replace_first(struct lanes *lanes, struct span_lane lane)
{
    struct span_lane *items = lanes->items;
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < lanes->count; place = child) {
        child += child + 1 < lanes->count && items[child + 1].busy_until < items[child].busy_until;
        if (items[child].busy_until >= lane.busy_until)
            break;
        items[place] = items[child];
    }
    items[place] = lane;
}

int64_t lanes_place(struct lanes *lanes, int64_t start, int64_t end, int64_t unused,
                    struct arena *arena)
{
    if (!lanes->count || lanes->items->busy_until > start) {
        add_lane(lanes, (struct span_lane){unused, end}, arena);
        return unused;
    }
    const int64_t number = lanes->items->number;
    replace_first(lanes, (struct span_lane){number, end});
    return number;
}
