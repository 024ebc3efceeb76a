/* Chrome's trace format, in which we show a node as a process and a worker as a thread. */
#pragma once

#include "store/base/json_writer.h"

/* Each writes the event that gives one of them its name. */
void trace_name_process(struct jw *out, int64_t pid, const char *name);
void trace_name_thread(struct jw *out, int64_t pid, int64_t tid, const char *name);
