/* The shapes of the lines that Python, Ray and launchers print. Pure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/base/arena.h"

/* Of a heading of Ray Train's over some ranks' error: where their list starts. Otherwise NULL. */
const char *ranks_in_heading(const char *line);

/* What a launcher or Ray put before a line of another process. */
struct line_prefix {
    size_t size;  /* 0 if there is none */
    int64_t rank; /* of "[rank3]: "; -1 for "(Worker pid=7) " */
};

struct line_prefix line_prefix_of(const char *line);

/* "ValueError: ...", "torch.OutOfMemoryError: ..." or "KeyboardInterrupt". After a traceback's
 * frames any class name will do. */
bool names_an_exception(const char *line, bool follows_frames);

/* As a logger marked it. */
enum line_level { LINE_UNMARKED, LINE_TRACE, LINE_INFO, LINE_WARNING, LINE_ERROR };

enum line_level line_level_of(const char *line);

/* Without the time, the place and the process that a native library's logger put first. */
const char *line_without_preamble(const char *line);

/* The number that follows the first `label` that has one, as in "step 7" or "'step': 7"; or -1. */
int64_t number_after(const char *line, const char *label);

/* The first line, with its secrets masked, and cut to a length that suits a table. */
const char *error_one_line(const char *text, struct arena *arena);

/* The same, but twice as long. */
const char *error_excerpt(const char *text, struct arena *arena);

/* Twelve hex digits, the same for messages that differ only in their ids, numbers and paths. */
const char *error_signature(const char *cause, const char *message, struct arena *arena);
