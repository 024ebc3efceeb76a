/* A line of a log in a reply. */
#pragma once

#include "api/logs/line_request.h"
#include "store/base/json_writer.h"
#include "store/lines/lines.h"

void line_write_json(struct jw *out, const struct line *line, const struct line_request *request);

/* With its newline. Nothing in it can steer a terminal. */
void line_write_text(struct buffer *out, const struct line *line, bool names_ranks);
