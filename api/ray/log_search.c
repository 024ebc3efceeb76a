#include "api/ray/log_search.h"

#include <inttypes.h>

#include "store/base/text.h"
#include "store/query/task_output.h"

/* Pods take over the addresses of those before them. */
enum { MAX_NODES_OF_AN_IP = 100 };

static const char *given(const struct ray *ray, const char *name)
{
    const char *text = call_parameter(ray->call, name);
    return text && *text ? text : NULL;
}

bool parse_log_number(const struct ray *ray, const char *name, int64_t least, int64_t *number,
                      struct error *err)
{
    const char *text = given(ray, name);
    return !text || (text_to_int(text, number) && *number >= least) ||
           error_invalid(err, "%s: expected a whole number from %" PRId64 " on, not '%.100s'", name,
                         least, text);
}

bool filter_by_node(struct ray *ray, struct filter *filter, struct error *err)
{
    const char *id = given(ray, "node_id"), *ip = given(ray, "node_ip");
    struct page nodes = {0};
    if (!id && !ip)
        return error_invalid(err, "node_id or node_ip is needed");
    if (!id) {
        struct query query = {&node_kind, ray->cluster, .order = NEWEST_FIRST,
                              .limit = MAX_NODES_OF_AN_IP};
        query_where(&query, NODE_IP, value_text(ip), ray->arena);
        if (!select_page(ray->db, &query, &nodes, ray->arena, err))
            return false;
        if (!nodes.count)
            return error_set(err, ERROR_NOT_FOUND, "no node has the address '%.100s'", ip);
    }
    const size_t count = id ? 1 : nodes.count;
    struct value *ids = ARENA_NEW(ray->arena, struct value, count + 1); /* and a null */
    for (size_t i = 0; i < count; i++)
        ids[i] = id ? value_text(id) : nodes.records[i].values[FIELD_ID];
    *filter = (struct filter){LOG_NODE_ID, .values = ids, .count = count + 1};
    return true;
}

static bool find_newest(struct ray *ray, struct query query, struct wanted_log *wanted,
                        struct error *err)
{
    struct page page;
    query.order = NEWEST_FIRST;
    query.limit = 1;
    if (!select_page(ray->db, &query, &page, ray->arena, err))
        return false;
    wanted->log = page.count ? page.records : NULL;
    return true;
}

bool find_driver_log(struct ray *ray, const char *submission_id, struct wanted_log *wanted,
                     struct error *err)
{
    struct query query = ray_query(ray, &log_kind);
    *wanted = (struct wanted_log){.to = INT64_MAX};
    query_where(&query, LOG_SUBMISSION_ID, value_text(submission_id), ray->arena);
    return find_job(ray, submission_id, &wanted->job, err) && find_newest(ray, query, wanted, err);
}

/* A path is one that Ray gave, such as a Train worker's log_file_path. */
static bool find_by_name(struct ray *ray, const char *path, struct wanted_log *wanted,
                         struct error *err)
{
    static const char folder[] = "/logs/";
    const char *file = path;
    for (const char *at = path; *path == '/' && (at = strstr(at, folder)); at++)
        file = at + strlen(folder);
    const struct value submission = log_submission_id(value_text(file), ray->arena);
    if (value_is_set(submission))
        return find_driver_log(ray, submission.text, wanted, err);

    struct filter nodes = {.values = &(struct value){0}, .count = 1};
    if ((given(ray, "node_id") || given(ray, "node_ip")) && !filter_by_node(ray, &nodes, err))
        return false;
    for (size_t i = 0; i < nodes.count && !wanted->log; i++) {
        const char *place = value_or(nodes.values[i], value_text("")).text;
        if (!select_exactly(ray->db, &log_kind, ray->cluster,
                            log_id(ray->cluster, place, file, ray->arena), &wanted->log, ray->arena,
                            err))
            return false;
    }
    return true;
}

static struct query query_output(struct ray *ray, bool is_stderr, field_id field,
                                 struct value value)
{
    struct query query = ray_query(ray, &log_kind);
    query_where(&query, field, value, ray->arena);
    query_where(&query, LOG_SOURCE, value_text("worker"), ray->arena);
    query_where(&query, LOG_STREAM, value_text(is_stderr ? "stderr" : "stdout"), ray->arena);
    return query;
}

static bool find_of_task(struct ray *ray, const char *id, bool is_stderr, struct wanted_log *wanted,
                         struct error *err)
{
    int64_t attempt = 0;
    const struct record *task;
    struct task_output output;
    if (!parse_log_number(ray, "attempt_number", 0, &attempt, err) ||
        !select_exactly(ray->db, &task_kind, ray->cluster,
                        arena_printf(ray->arena, "%s.%" PRId64, id, attempt), &task, ray->arena,
                        err))
        return false;
    if (!task)
        return error_set(err, ERROR_NOT_FOUND, "no attempt %" PRId64 " of a task '%.100s'", attempt,
                         id);
    if (!select_task_output(ray->db, task, is_stderr, &output, err))
        return false;
    const char *actor = record_text(task, TASK_ACTOR_ID);
    if (!value_is_set(output.start) || !value_is_set(task->values[TASK_WORKER_ID]))
        return error_set(err, ERROR_NOT_FOUND, "Ray did not say where this task's output is%s%.64s",
                         actor ? "; ask for the log of its actor, " : "", actor ? actor : "");
    wanted->from = output.start.integer;
    wanted->to = value_or(output.end, value_int(INT64_MAX)).integer;
    return find_newest(ray,
                       query_output(ray, is_stderr, LOG_WORKER_ID, task->values[TASK_WORKER_ID]),
                       wanted, err);
}

static bool find_by_pid(struct ray *ray, bool is_stderr, struct wanted_log *wanted,
                        struct error *err)
{
    int64_t pid = 0;
    struct filter nodes;
    if (!parse_log_number(ray, "pid", 0, &pid, err) || !filter_by_node(ray, &nodes, err))
        return false;
    struct query query = query_output(ray, is_stderr, LOG_PID, value_int(pid));
    query_add(&query, nodes, ray->arena);
    return find_newest(ray, query, wanted, err);
}

bool find_wanted_log(struct ray *ray, struct wanted_log *wanted, struct error *err)
{
    const char *suffix = given(ray, "suffix"), *name;
    const bool is_stderr = suffix && text_equal(suffix, "err");
    *wanted = (struct wanted_log){.to = INT64_MAX};
    if (suffix && !is_stderr && !text_equal(suffix, "out"))
        return error_invalid(err, "suffix: expected out or err, not '%.100s'", suffix);
    if ((name = given(ray, "actor_id")))
        return find_newest(ray, query_output(ray, is_stderr, LOG_ACTOR_ID, value_text(name)),
                           wanted, err);
    if ((name = given(ray, "task_id")))
        return find_of_task(ray, name, is_stderr, wanted, err);
    if ((name = given(ray, "submission_id")))
        return find_driver_log(ray, name, wanted, err);
    if (given(ray, "pid"))
        return find_by_pid(ray, is_stderr, wanted, err);
    if ((name = given(ray, "filename")))
        return find_by_name(ray, name, wanted, err);
    return error_invalid(err,
                         "one of actor_id, task_id, submission_id, pid and filename is needed");
}
