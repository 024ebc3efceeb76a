/* Points and checkpoints as events of our own types, which any sink takes. */
#pragma once

#include "store/base/buffer.h"
#include "store/model/progress/reporter.h"

/* Appends a line of JSON for each report in the batch, and some for each piece of points. */
void progress_events_write(const struct batch *batch, struct buffer *lines);
