/* The last lines of each rank, for a bounded amount of work however many ranks there are. */
#pragma once

#include "store/lines/sources.h"
#include "store/model/diagnosis/diagnosis.h"

struct tails_query {
    struct query logs;
    struct value since, until;
    struct ranks favoured; /* are read first, when not all can be */
};

struct tails {
    struct output *outputs;
    size_t count;
    int64_t line_count; /* of the whole logs */
};

/* Adds an output for each rank that it reads, and keeps them in order. It passes over damage. */
bool tails_add(struct db *db, const struct tails_query *query, struct tails *tails,
               struct arena *arena, struct error *err);
