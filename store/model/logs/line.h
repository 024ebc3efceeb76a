/* The text of a line, as a reader is shown it. Pure. */
#pragma once

#include <stdbool.h>

#include "store/base/arena.h"
#include "store/base/buffer.h"

/* All zeroes at first. One serves many lines, to spare allocations. */
struct shown_line {
    struct buffer text; /* UTF-8 with no NUL; a message of several parts has newlines */
    struct buffer message, cells;
};

void shown_line_release(struct shown_line *shown);

/* Unwraps a line of Ray's JSON logs, and leaves of any what a terminal would, without colours.
 * `line` has no newline. False for a marker of Ray's, which is not output. */
bool line_show(struct shown_line *shown, const char *line, size_t size);

struct offsets {
    size_t *items;
    size_t count;
};

/* Whether the byte is written as itself, both in a plain line and in JSON. */
static inline bool line_keeps(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

/* A run of such bytes that is shown for a line is in the line itself, unless the line is odd. This
 * adds a place in each odd line of the text, in no order and perhaps several. */
void lines_find_odd(const char *text, size_t size, struct offsets *places, struct arena *arena);
