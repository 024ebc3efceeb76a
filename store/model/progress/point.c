#include "store/model/progress/point.h"

#include <math.h>
#include <stdlib.h>

#include "store/base/timestamp.h"

uint64_t bits_of_real(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

double real_of_bits(uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

bool point_is_valid(const struct point *point)
{
    return point->step >= 0 && point->step <= MAX_STEP && point->time > 0 && point->time < TIME_MAX;
}

int point_compare(const struct point *a, const struct point *b)
{
    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    const uint64_t left = bits_of_real(a->value), right = bits_of_real(b->value);
    return (left > right) - (left < right);
}

bool point_is_newer(const struct point *a, const struct point *b)
{
    return a->time != b->time ? a->time > b->time : point_compare(a, b) > 0;
}

static int in_order(const void *left, const void *right)
{
    return point_compare(left, right);
}

void points_normalise(struct points *points)
{
    struct point *items = points->items;
    bool is_sorted = true;
    for (size_t i = 0; i < points->count; i++) {
        items[i].value = isnan(items[i].value) ? NAN : items[i].value;
        is_sorted &= !i || point_compare(&items[i - 1], &items[i]) < 0;
    }
    if (is_sorted)
        return;
    qsort(items, points->count, sizeof *items, in_order);
    size_t kept = 1;
    for (size_t i = 1; i < points->count; i++)
        if (point_compare(&items[kept - 1], &items[i]))
            items[kept++] = items[i];
    points->count = kept;
}
