/* The time and the level that a line of a log states. Every line is asked, so it is quick. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These numbers are stored. */
enum level {
    LEVEL_NONE,
    LEVEL_DEBUG,
    LEVEL_INFO,
    LEVEL_WARNING,
    LEVEL_ERROR,
    LEVEL_CRITICAL,
    LEVEL_COUNT,
};

/* NULL for LEVEL_NONE. */
const char *level_name(enum level level);

/* In capitals. It knows WARN and FATAL too. */
enum level level_named(const char *name, size_t size);

struct line_stamp {
    int64_t time;  /* 0: none */
    bool is_local; /* it names no zone, and was read as UTC */
    enum level level;
};

/* `found` is when the feed found the line. It gives the year to a date that has none, and a plain
 * line cannot have been written much later than that. */
struct line_stamp stamp_read(const char *line, size_t size, int64_t found);
