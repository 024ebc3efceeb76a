/* A job's tasks as a Chrome trace, a page at a time. */
#include <inttypes.h>

#include "api/handlers/handlers.h"
#include "api/query/parameters.h"
#include "api/render/trace.h"
#include "store/base/map.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"
#include "store/model/lanes.h"
#include "store/query/walk.h"

/* Past that much memory for what it has met, a trace forgets that and goes on in new threads. */
enum { BYTES_PER_PAGE = 4 << 20, MOST_REMEMBERED = 16 << 20 };

enum { MICROSECOND = 1000 };

struct job_trace {
    const struct call *call;
    struct walk walk;
    struct jw out;
    int64_t last_number; /* of processes and threads, which a viewer may take for one series */
    struct map nodes;    /* their numbers */
    struct arena *arena; /* for those */

    struct map workers;   /* their lanes: an actor may run many tasks at once */
    struct map operators; /* their names */
    struct arena remembered;
};

static struct value text_or_empty(const struct record *record, field_id field)
{
    return value_or(record->values[field], value_text(""));
}

static bool find_process(struct job_trace *trace, struct db *db, const struct record *task,
                         int64_t *pid, struct arena *scratch, struct error *err)
{
    const struct value id = text_or_empty(task, TASK_NODE_ID);
    struct map_entry *known = map_entry(&trace->nodes, trace->arena, id.text, id.size);
    if (!known->value) {
        const struct record *node;
        if (!select_even_if_damaged(db, &node_kind, record_cluster(task), id.text, &node, scratch,
                                    err))
            return false;
        const char *ip = node ? record_text(node, NODE_IP) : NULL;
        known->value = ARENA_NEW(trace->arena, int64_t, 1);
        *(int64_t *)known->value = ++trace->last_number;
        trace_name_process(&trace->out, trace->last_number,
                           ip        ? arena_printf(scratch, "Node %s (%.8s)", ip, id.text)
                           : id.size ? arena_printf(scratch, "Node %.8s", id.text)
                                     : "No node");
    }
    *pid = *(int64_t *)known->value;
    return true;
}

static int64_t find_thread(struct job_trace *trace, const struct record *task, int64_t pid,
                           int64_t start, int64_t end, struct arena *scratch)
{
    const struct value worker = text_or_empty(task, TASK_WORKER_ID);
    const char *key = arena_printf(scratch, "%" PRId64 " %s", pid, worker.text);
    struct map_entry *known = map_entry(&trace->workers, &trace->remembered, key, strlen(key));
    if (!known->value)
        known->value = ARENA_NEW(&trace->remembered, struct lanes, 1);
    const int64_t tid =
        lanes_place(known->value, start, end, trace->last_number + 1, &trace->remembered);
    if (tid > trace->last_number)
        trace_name_thread(&trace->out, pid, ++trace->last_number,
                          worker.size ? arena_printf(scratch, "Worker %.8s", worker.text)
                                      : "No worker");
    return tid;
}

/* In Ray's files, the tasks of all operators have one function and no name. */
static bool find_name(struct job_trace *trace, struct db *db, const struct record *task,
                      struct value *name, struct arena *scratch, struct error *err)
{
    const struct value id = task->values[TASK_OPERATOR_ID];
    *name = value_or(task->values[TASK_NAME], text_or_empty(task, TASK_FUNC_OR_CLASS_NAME));
    if (!name->size)
        *name = text_or_empty(task, TASK_TYPE);
    if (!id.size)
        return true;
    struct map_entry *known = map_entry(&trace->operators, &trace->remembered, id.text, id.size);
    if (!known->value) {
        const struct record *stage;
        if (!select_even_if_damaged(db, &operator_kind, record_cluster(task), id.text, &stage,
                                    scratch, err))
            return false;
        known->value =
            arena_string(&trace->remembered, stage ? text_or_empty(stage, OPERATOR_NAME).text : "");
    }
    if (*(char *)known->value)
        *name = value_text(known->value);
    return true;
}

static void write_args(struct jw *out, const struct record *task)
{
    static const field_id shown[] = {FIELD_ID,      FIELD_STATUS,     TASK_TASK_ID,
                                     TASK_ACTOR_ID, TASK_OPERATOR_ID, TASK_ERROR_TYPE};
    jw_begin_object(out);
    for (size_t i = 0; i < COUNT(shown); i++)
        if (record_text(task, shown[i]))
            jw_string(jw_key(out, task_kind.fields[shown[i]].name), record_text(task, shown[i]));
    jw_end_object(out);
}

/* One that failed before it ran is shown as an instant. */
static bool write_task(struct job_trace *trace, struct db *db, const struct record *task,
                       struct arena *scratch, struct error *err)
{
    struct jw *out = &trace->out;
    const struct value *values = task->values;
    const bool has_failed = value_equal(values[FIELD_STATUS], value_text("FAILED"));
    const struct value ended =
        task->phase == PHASE_OPEN ? value_int(trace->walk.query.now) : values[FIELD_END_TIME];
    const struct value started =
        value_or(values[FIELD_START_TIME], has_failed ? ended : value_null());
    const int64_t start = started.integer / MICROSECOND;
    const int64_t end = MAX(start, ended.integer / MICROSECOND);
    struct value name;
    int64_t pid;
    if (!value_is_set(started))
        return true;
    if (!find_process(trace, db, task, &pid, scratch, err) ||
        !find_name(trace, db, task, &name, scratch, err))
        return false;
    const int64_t tid = find_thread(trace, task, pid, start, end, scratch);
    jw_begin_object(out);
    jw_text(jw_key(out, "name"), name.text, name.size);
    jw_string(jw_key(out, "cat"), has_failed ? "task,failed" : "task");
    jw_string(jw_key(out, "ph"), "X");
    jw_int(jw_key(out, "pid"), pid);
    jw_int(jw_key(out, "tid"), tid);
    jw_int(jw_key(out, "ts"), start);
    jw_int(jw_key(out, "dur"), end - start);
    if (has_failed)
        jw_string(jw_key(out, "cname"), "terrible");
    write_args(jw_key(out, "args"), task);
    jw_end_object(out);
    return true;
}

static bool produce(void *context, struct buffer *body, bool *finished, struct error *err)
{
    struct job_trace *trace = context;
    SCOPED(snapshot) snapshot = {0};
    SCOPED(arena) arena = {0};
    struct page page;
    trace->out.out = body;
    if (trace->remembered.size > MOST_REMEMBERED) {
        trace->workers = trace->operators = (struct map){0};
        arena_reset(&trace->remembered);
    }
    if (!call_snapshot(trace->call, &snapshot, err) ||
        !walk_next(snapshot.db, &trace->walk, &page, &arena, err))
        return false;
    for (size_t i = 0; i < page.count; i++)
        if (!write_task(trace, snapshot.db, &page.records[i], &arena, err))
            return false;
    *finished = walk_is_done(&trace->walk);
    if (*finished)
        jw_end_array(&trace->out);
    return true;
}

static void release(void *context)
{
    struct job_trace *trace = context;
    walk_release(&trace->walk);
    arena_release(&trace->remembered);
}

bool find_tasks_of_job(struct call *call, struct record *job, struct query *tasks,
                       struct error *err)
{
    return parse_conditions(call, tasks, err) && find_record(call, call->db, &job_kind, job, err) &&
           query_confine_to_job(call->db, tasks, job, &call->arena, err);
}

bool get_job_timeline(struct call *call, struct error *err)
{
    struct record job;
    struct query tasks;
    if (!find_tasks_of_job(call, &job, &tasks, err))
        return false;
    tasks.order.field = FIELD_START_TIME;
    tasks.byte_limit = BYTES_PER_PAGE;
    struct job_trace *trace = ARENA_NEW(&call->arena, struct job_trace, 1);
    *trace = (struct job_trace){
        call, {tasks, .spans_snapshots = true}, call_json(call), .arena = &call->arena};
    jw_begin_array(&trace->out);
    call_offer_download(call, "timeline", record_id(&job), "json");
    call->response.stream = (struct body_stream){produce, release, trace};
    return true;
}
