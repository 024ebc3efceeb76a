#include "tests/support/testing.h"

#include <string.h>

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (text && (strstr(text, part) != NULL) == wanted)
        return;
    print_error("expected %s\"%s\" in: %.900s\n", wanted ? "" : "no ", part, text ? text : "NULL");
    _fail(file, line);
}

/* SplitMix64. */
uint64_t dice_bits(struct dice *dice)
{
    uint64_t bits = dice->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

size_t dice_roll(struct dice *dice, size_t sides)
{
    return (size_t)(dice_bits(dice) % sides);
}

void dice_shuffle(struct dice *dice, const char **items, size_t count)
{
    for (; count > 1; count--) {
        const size_t pick = dice_roll(dice, count);
        const char *item = items[pick];
        items[pick] = items[count - 1];
        items[count - 1] = item;
    }
}
