#include "store/lines/nearest.h"

#include <stdlib.h>

enum { MOST_BYTES = 16 << 20 };

struct near_line {
    struct line_place place;
    const struct line_log *log;
    enum level level;
    uint32_t size;
    char text[];
};

struct nearest nearest_new(struct line_range range, int sign, size_t limit)
{
    return (struct nearest){sign, sign > 0 ? range.first : range.last,
                            sign > 0 ? range.last : range.first, limit, .lines = {-sign}};
}

void nearest_release(struct nearest *nearest)
{
    for (size_t i = 0; i < nearest->lines.count; i++)
        free(nearest->lines.items[i]);
    place_heap_release(&nearest->lines);
}

void nearest_cut(struct nearest *nearest, struct line_place place)
{
    nearest->far = line_place_step(place, -nearest->sign);
    nearest->is_cut = true;
    while (nearest->lines.count && nearest_ends_before(nearest, nearest->lines.items[0])) {
        struct near_line *kept = place_heap_pop(&nearest->lines);
        nearest->bytes -= kept->size;
        free(kept);
    }
}

void nearest_offer(struct nearest *nearest, const struct line *line)
{
    struct near_line *kept = heap_resize(NULL, sizeof *kept + line->text.size);
    *kept = (struct near_line){line->place, line->log, line->level, line->text.size};
    memcpy(kept->text, line->text.text, kept->size);
    place_heap_push(&nearest->lines, &kept->place);
    nearest->bytes += line->text.size;
    if (nearest->lines.count <= nearest->limit && nearest->bytes <= MOST_BYTES)
        return;
    do
        nearest_cut(nearest, *nearest->lines.items[0]);
    while (nearest->bytes > MOST_BYTES);
    if (nearest->lines.count)
        nearest->far = *nearest->lines.items[0];
}

size_t nearest_take(struct nearest *nearest, struct line **lines, struct arena *arena)
{
    const size_t count = nearest->lines.count;
    *lines = ARENA_NEW(arena, struct line, count);
    for (size_t i = 0; i < count; i++) {
        struct near_line *kept = place_heap_pop(&nearest->lines);
        (*lines)[nearest->sign > 0 ? count - 1 - i : i] = (struct line){
            kept->log, kept->place, kept->level, value_text_copy(arena, kept->text, kept->size)};
        free(kept);
    }
    return count;
}
