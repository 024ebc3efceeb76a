#include "store/query/task_output.h"

#include "store/model/kinds.h"

bool select_task_output(struct db *db, const struct record *task, bool is_stderr,
                        struct task_output *output, struct error *err)
{
    const struct value *values = task->values;
    const field_id end = is_stderr ? TASK_STDERR_END : TASK_STDOUT_END;
    *output = (struct task_output){values[is_stderr ? TASK_STDERR_START : TASK_STDOUT_START],
                                   values[end]};
    if (value_is_set(output->start) || !value_is_set(output->end) ||
        !value_is_set(values[TASK_WORKER_ID]) || !value_is_set(values[TASK_JOB_ID]))
        return true;

    SCOPED(arena) arena = {0};
    struct query query = {&task_kind, record_cluster(task), .until = value_int(task->sort_time - 1),
                          .order = NEWEST_FIRST, .limit = 1};
    query_where(&query, TASK_JOB_ID, values[TASK_JOB_ID], &arena);
    query_where(&query, TASK_WORKER_ID, values[TASK_WORKER_ID], &arena);
    query_add(&query,
              (struct filter){end, .comparison = IS_AT_MOST, .values = &output->end, .count = 1},
              &arena);
    struct page before;
    if (!select_page(db, &query, &before, &arena, err))
        return false;
    output->start = before.count ? before.records->values[end] : value_int(0);
    return true;
}
