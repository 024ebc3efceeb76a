/* One value of a metric. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every JSON reader holds a step exactly. */
#define MAX_STEP (INT64_C(1) << 53)

enum {
    MAX_SERIES_NAMES = 10000,  /* of one reporter */
    MAX_VALUES_OF_STEP = 65536 /* in one series */
};

struct point {
    int64_t step; /* from 0 to MAX_STEP */
    int64_t time; /* above 0 and below TIME_MAX */
    double value;
};

struct points {
    struct point *items;
    size_t count;
};

bool point_is_valid(const struct point *point);

/* By step, then time, then the bits of the value: the order of a series. */
int point_compare(const struct point *a, const struct point *b);

/* By time, then as above. */
bool point_is_newer(const struct point *a, const struct point *b);

/* Puts them in order, without repeats, and with one spelling of NaN. */
void points_normalise(struct points *points);

uint64_t bits_of_real(double real);
double real_of_bits(uint64_t bits);
