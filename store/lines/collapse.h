/* Showing once what several ranks of an attempt say. No I/O. */
#pragma once

#include "store/lines/lines.h"

/* Lines are the same if they differ only in times of day, and in their own ranks and pids. Each
 * rank's first such line joins the others' first, its second their second, and so on. The first
 * line of a group stands for it, with its `ranks`. Returns how many there are. */
size_t collapse_lines(struct line *lines, size_t count, struct arena *arena);

/* More lines follow these, or with a sign of -1 precede them. How many to collapse now, from the
 * other end, so that the fewest groups are parted. */
size_t collapse_find_cut(const struct line *lines, size_t count, int sign);
