#include "store/model/logs/line_filter.h"

#include "store/model/logs/line.h"

enum { FEWEST_BITS = 1 << 8, MOST_BITS = 1 << 16, GRAM = 3 };

static uint32_t roll(uint32_t gram, char byte)
{
    return gram << 8 | (uint8_t)byte;
}

/* The shift leaves out what came before the gram. */
static uint32_t hash_gram(uint32_t gram)
{
    return ((gram | 0x202020) * (UINT32_C(0x9E3779) << 8)) >> 16;
}

/* A byte for each bit, since a store is quicker than reading, changing and storing. */
static void add_grams(uint8_t *seen, size_t count, const char *text, size_t size)
{
    uint32_t gram = 0;
    for (size_t i = 0; i < size; i++) {
        gram = roll(gram, text[i]);
        seen[hash_gram(gram) & (count - 1)] = 1;
    }
}

static void add_odd_lines(uint8_t *seen, size_t count, const char *text, size_t size,
                          struct arena *arena)
{
    SCOPED(shown_line) shown = {0};
    struct offsets odd = {0};
    lines_find_odd(text, size, &odd, arena);
    for (size_t i = 0; i < odd.count; i++) {
        const char *before = memrchr(text, '\n', odd.items[i]), *line = before ? before + 1 : text;
        const size_t rest = size - (size_t)(line - text);
        const char *end = memchr(line, '\n', rest);
        if (line_show(&shown, line, end ? (size_t)(end - line) : rest))
            add_grams(seen, count, shown.text.data, shown.text.size);
    }
}

/* Halves it for as long as no more than an eighth of the bits are set. Returns how many bits are
 * left, or 0 if it is too full to be of use. */
static size_t fold(uint8_t *seen, size_t count)
{
    size_t set = 0;
    for (size_t i = 0; i < count; i++)
        set += seen[i];
    for (; count > FEWEST_BITS && set <= count / 16; count /= 2)
        for (size_t i = 0; i < count / 2; i++)
            seen[i] |= seen[count / 2 + i];
    return set > count / 8 * 7 ? 0 : count;
}

struct value line_filter_make(const char *text, size_t size, unsigned levels, size_t most_bytes,
                              struct arena *arena)
{
    SCOPED(arena) scratch = {0};
    size_t count = most_bytes < FEWEST_BITS / 8 ? 0 : MOST_BITS;
    while (count / 8 > most_bytes)
        count /= 2;
    uint8_t *seen = arena_alloc(&scratch, count);
    if (count) {
        add_grams(seen, count, text, size);
        add_odd_lines(seen, count, text, size, &scratch);
        count = fold(seen, count);
    }
    uint8_t *filter = arena_alloc(arena, 1 + count / 8);
    filter[0] = (uint8_t)levels;
    for (size_t i = 0; i < count; i++)
        filter[1 + i / 8] |= (uint8_t)(seen[i] << i % 8);
    return value_bytes((const char *)filter, 1 + count / 8);
}

bool line_filter_has_level(struct value filter, unsigned levels)
{
    return !filter.size || ((uint8_t)filter.text[0] & levels);
}

bool line_filter_may_hold(struct value filter, const char *words)
{
    uint32_t gram = 0;
    for (size_t length = 0; filter.size > 1 && *words; words++) {
        length = line_keeps(*words) ? length + 1 : 0;
        gram = roll(gram, *words);
        const size_t bit = hash_gram(gram) & (((size_t)filter.size - 1) * 8 - 1);
        if (length >= GRAM && !((uint8_t)filter.text[1 + bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}
