/* A line of Ray's JSON logs. These are flat objects, so a member is found by its name, with no
 * parsing of the others. Pure. */
#pragma once

#include <stdbool.h>

#include "store/base/buffer.h"

/* Each string is given by the byte after its opening quote. */
struct json_line {
    const char *level, *message;
    const char *end;
};

/* False for any other line. */
bool json_line_read(const char *line, size_t size, struct json_line *json);

/* 0 if it has none. */
int64_t json_line_time(const char *line, const struct json_line *json);

/* The message and any exception, as Python writes them to a console, less the last newline. */
void json_line_put_message(struct buffer *out, const struct json_line *json);
