/* Sets of stretches of time. Pure. */
#pragma once

#include "store/model/value.h"

struct period {
    int64_t start, end; /* the end of one that goes on is TIME_MAX */
};

/* All zeroes is none. Unless a function says otherwise, they are in order and do not overlap. */
struct periods {
    struct period *items;
    size_t count;
};

/* Adds one at the end. If it is out of order, periods_join() must follow. */
void periods_add(struct periods *periods, struct period period, struct arena *arena);

/* Puts them in order, and makes one of any that are no more than `slack` apart. */
void periods_join(struct periods *periods, int64_t slack);

/* Joins those that are closest until no more than `limit` are left. Returns the time between them.
 */
int64_t periods_limit(struct periods *periods, size_t limit);

int64_t periods_length(struct periods periods);

/* What they have of `whole`, and what they leave of it. A period of no length still divides it. */
struct periods periods_within(struct periods periods, struct period whole, struct arena *arena);
struct periods periods_outside(struct periods periods, struct period whole, struct arena *arena);

struct buffer;
struct scanner;

/* Part of the stored format. What is not such a set fails the scanner. */
void periods_pack(struct buffer *out, struct periods periods);
struct periods periods_unpack(struct scanner *in, struct arena *arena);
