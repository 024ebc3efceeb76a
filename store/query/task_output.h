/* Where a task's output is in its process's .out or .err. */
#pragma once

#include "store/query/query.h"

struct task_output {
    struct value start; /* null if Ray gave no offsets, as for most actors' tasks */
    struct value end;   /* null if it has not ended */
};

/* Export files lose the start of a short task, which is then the end of the one before it. */
bool select_task_output(struct db *db, const struct record *task, bool is_stderr,
                        struct task_output *output, struct error *err);
