/* Amounts of resources, by name. */
#pragma once

#include "store/base/map.h"
#include "store/model/value.h"

/* All zeroes is none. Names are as JSON spells them, quotes included. */
struct amounts {
    struct map by_name;
};

/* Adds `factor` times each number in a stored map of resources, or in a list of such maps. */
void amounts_add(struct amounts *amounts, struct value json, double factor, struct arena *arena);

/* Keeps a sum that `factor` -1 takes from again. Each amount is rounded to Ray's own precision, so
 * that the sum does not depend on the order. */
void amounts_tally(struct amounts *amounts, struct value json, double factor, struct arena *arena);

double amounts_get(struct amounts *amounts, const char *plain_name, struct arena *arena);

/* A map, sorted by name. */
struct value amounts_as_json(const struct amounts *amounts, struct arena *arena);
