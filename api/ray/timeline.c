/* Ray's own Chrome trace, which has the profile spans of tasks. */
#include "api/ray/tables.h"
#include "api/render/trace.h"
#include "store/base/text.h"

/* Ray takes as many. */
enum { MAX_TASKS = 10000 };

/* The numbers that nodes and workers have been given, in the call's arena. */
struct trace_numbers {
    struct map nodes, workers;
};

static const char *colour_of(const char *span)
{
    static const char *const colours[][2] = {
        {"worker_idle", "cq_build_abandoned"},
        {"task", "rail_response"},
        {"task:deserialize_arguments", "rail_load"},
        {"task:execute", "rail_animation"},
        {"task:store_outputs", "rail_idle"},
        {"wait_for_function", "detailed_memory_dump"},
        {"ray.get", "good"},
        {"ray.put", "terrible"},
        {"ray.wait", "vsync_highlight_color"},
        {"submit_task", "background_memory_dump"},
        {"fetch_and_run_function", "detailed_memory_dump"},
        {"register_remote_function", "detailed_memory_dump"},
    };
    for (size_t i = 0; i < COUNT(colours); i++)
        if (text_equal(colours[i][0], span))
            return colours[i][1];
    return "generic_work";
}

static const char *text_or(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_member(object, key));
    return text ? text : fallback;
}

/* Says whether the key is new. */
static bool give_number(struct map *numbers, const char *key, int64_t *number, struct arena *arena)
{
    struct map_entry *entry = map_entry(numbers, arena, key, strlen(key));
    const bool is_new = !entry->value;
    if (is_new) {
        entry->value = ARENA_NEW(arena, int64_t, 1);
        *(int64_t *)entry->value = (int64_t)numbers->count - 1;
    }
    *number = *(int64_t *)entry->value;
    return is_new;
}

static void write_span(struct jw *out, const json_t *span, json_t *of_task, int64_t pid,
                       int64_t tid)
{
    json_t *extra = json_member(span, "extra_data");
    json_auto_t *args = json_is_object(extra) ? json_incref(extra) : json_object();
    const char *name = text_or(span, "event_name", "");
    const double start = json_number_value(json_member(span, "start_time")) * 1e3;
    json_object_update(args, of_task);
    jw_begin_object(out);
    jw_string(jw_key(out, "cat"), name);
    jw_string(jw_key(out, "name"), text_or(args, "name", name));
    jw_int(jw_key(out, "pid"), pid);
    jw_int(jw_key(out, "tid"), tid);
    write_float(jw_key(out, "ts"), start);
    write_float(jw_key(out, "dur"), json_number_value(json_member(span, "end_time")) * 1e3 - start);
    jw_string(jw_key(out, "cname"), colour_of(text_or(args, "cname", name)));
    jw_tree(jw_key(out, "args"), args);
    jw_string(jw_key(out, "ph"), "X");
    jw_end_object(out);
}

static void write_spans(struct ray *ray, const struct record *task, const json_t *profile)
{
    struct trace_numbers *numbers = (struct trace_numbers *)ray->subject;
    const char *type = text_or(profile, "component_type", "");
    if (!text_lists("worker driver", type))
        return;
    const char *node = arena_printf(ray->arena, "Node %s", text_or(profile, "node_ip_address", ""));
    const char *worker =
        arena_printf(ray->arena, "%s:%s", type, text_or(profile, "component_id", ""));
    int64_t pid, tid;
    if (give_number(&numbers->nodes, node, &pid, &ray->call->arena))
        trace_name_process(ray->out, pid, node);
    if (give_number(&numbers->workers, worker, &tid, &ray->call->arena))
        trace_name_thread(ray->out, pid, tid, worker);

    json_auto_t *of_task = json_pack(
        "{ss?ss?sIss?ss?}", "task_id", record_text(task, TASK_TASK_ID), "job_id",
        record_text(task, TASK_JOB_ID), "attempt_number",
        (json_int_t)task->values[TASK_ATTEMPT_NUMBER].integer, "func_or_class_name",
        record_text(task, TASK_FUNC_OR_CLASS_NAME), "actor_id", record_text(task, TASK_ACTOR_ID));
    const json_t *spans = json_member(profile, "events");
    for (size_t i = 0; i < json_array_size(spans); i++)
        write_span(ray->out, json_array_get(spans, i), of_task, pid, tid);
}

/* Ray makes its trace from the rows of its list of tasks, down to their rounding. */
static bool write_task(struct ray *ray, const struct record *task, struct error *err)
{
    SCOPED(buffer) text = {0};
    struct ray listing = *ray;
    listing.out = &(struct jw){&text};
    if (!write_task_profile(&listing, task, err))
        return false;
    json_auto_t *profile = json_parse(text.data, text.size, JSON_STRICT_NUMBERS, err);
    write_spans(ray, task, profile);
    return true;
}

bool get_task_timeline(struct ray *ray, struct error *err)
{
    const char *job = call_parameter(ray->call, "job_id");
    const char *download = call_parameter(ray->call, "download");
    struct rest rest = {{ray_query(ray, &task_kind)}, 1, MAX_TASKS, write_task, "]"};
    rest.queries->has_few_matches = true;
    if (job && *job)
        query_where(rest.queries, TASK_JOB_ID, value_text(job), ray->arena);
    query_exclude(rest.queries, TASK_TYPE, value_text(task_table.of_driver), ray->arena);
    if (download && text_equal(download, "1"))
        call_offer_download(ray->call, "timeline", job ? job : "", "json");
    ray->subject = ARENA_NEW(ray->arena, struct trace_numbers, 1);
    jw_begin_array(ray->out);
    return write_rest(ray, &rest, err);
}
