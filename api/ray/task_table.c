#include <stdlib.h>

#include "api/ray/tables.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

#define BOTH (IN_DETAIL | FILTERS)

/* Ray keeps as many. */
enum { MAX_PROFILE_SPANS = 1000 };

/* No file has a task's name and no push has its actor's repr, but Ray's defaults follow from the
 * actor: "name:Class.__init__" and "repr.method". */
const char *task_name(const struct record *task, const struct actor_names *actor,
                      struct arena *arena)
{
    const char *function = value_or(task->values[TASK_FUNC_OR_CLASS_NAME], value_text("")).text;
    const char *name = value_or(task->values[TASK_NAME], value_text(function)).text;
    const char *method = strrchr(function, '.');
    const bool creates = value_equal(task->values[TASK_TYPE], value_text("ACTOR_CREATION_TASK"));
    const struct value own = creates ? actor->name : actor->repr_name;
    if (!own.size || !method || !text_equal(name, function))
        return name;
    return arena_printf(arena, creates ? "%s:%s" : "%s%s", own.text, creates ? function : method);
}

bool find_actor_names(struct ray *ray, const struct record *task, struct actor_names *names,
                      struct error *err)
{
    const char *id = record_text(task, TASK_ACTOR_ID);
    const struct record *actor = NULL;
    *names = (struct actor_names){0};
    if (id && !select_exactly(ray->db, &actor_kind, ray->cluster, id, &actor, ray->arena, err))
        return false;
    if (actor)
        *names = (struct actor_names){actor->values[ACTOR_NAME], actor->values[ACTOR_REPR_NAME],
                                      actor->values[ACTOR_CLASS_NAME]};
    return true;
}

static bool write_name(struct ray *ray, const struct record *task, struct error *err)
{
    struct actor_names actor;
    const bool ok = find_actor_names(ray, task, &actor, err);
    jw_string(ray->out, task_name(task, &actor, ray->arena));
    return ok;
}

static bool write_parent(struct ray *ray, const struct record *task, struct error *err)
{
    const char *parent = record_text(task, TASK_PARENT_TASK_ID);
    jw_string(ray->out, parent ? parent : "ffffffffffffffffffffffffffffffffffffffffffffffff");
    return true;
}

static bool write_runtime_env(struct ray *ray, const struct record *task, struct error *err)
{
    json_auto_t *info = parse_json_field(task, TASK_RUNTIME_ENV_INFO);
    const json_t *uris = json_member(info, "uris");
    if (!json_string_length(json_member(uris, "working_dir_uri")) &&
        !json_array_size(json_member(uris, "py_modules_uris")))
        json_object_del(info, "uris");
    jw_tree(ray->out, info);
    return true;
}

static bool write_events(struct ray *ray, const struct record *task, struct error *err)
{
    struct moment *moments;
    const size_t count = record_timeline(task, &moments, ray->arena);
    jw_begin_array(ray->out);
    for (size_t i = 0; i < count; i++) {
        const int64_t milliseconds = moments[i].time / MILLISECOND;
        jw_begin_object(ray->out);
        jw_string(jw_key(ray->out, "state"), moments[i].report->state->name);
        write_float(jw_key(ray->out, "created_ms"), (double)milliseconds);
        jw_end_object(ray->out);
    }
    jw_end_array(ray->out);
    return true;
}

static void write_span(struct jw *out, const json_t *span)
{
    static const char *const times[] = {"start_time", "end_time"};
    struct error ignored;
    const json_t *text = json_member(span, "extra_data");
    json_auto_t *extra = json_parse(json_string_value(text), json_string_length(text),
                                    JSON_PYTHON_NUMBERS, &ignored);
    jw_begin_object(out);
    for (size_t i = 0; i < COUNT(times); i++) {
        int64_t time = 0;
        json_to_int(json_member(span, times[i]), &time);
        write_float(jw_key(out, times[i]), (double)time / (double)MILLISECOND);
    }
    if (extra)
        jw_tree(jw_key(out, "extra_data"), extra);
    else
        buffer_puts(jw_raw(jw_key(out, "extra_data")), "{}");
    jw_tree(jw_key(out, "event_name"), json_member(span, "event_name"));
    jw_end_object(out);
}

struct part {
    json_t *json;
    int64_t time; /* when its first span ended */
};

static int by_time(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static void write_parts(struct jw *out, const struct part *parts, size_t count)
{
    static const char *const origin[] = {"component_type", "component_id", "node_ip_address"};
    for (size_t i = 0; i < COUNT(origin); i++)
        jw_tree(jw_key(out, origin[i]), json_member(parts[0].json, origin[i]));
    jw_begin_array(jw_key(out, "events"));
    for (size_t i = 0, written = 0; i < count; i++) {
        const json_t *spans = json_member(parts[i].json, "events");
        for (size_t k = 0; k < json_array_size(spans) && written++ < MAX_PROFILE_SPANS; k++)
            write_span(out, json_array_get(spans, k));
    }
    jw_end_array(out);
}

/* Ray reports a span when it ends, and lists spans as they were reported. */
bool write_task_profile(struct ray *ray, const struct record *task, struct error *err)
{
    const struct query query = query_profiles(task, ray->arena);
    struct page page;
    if (!select_page(ray->db, &query, &page, ray->arena, err))
        return false;
    struct part *parts = ARENA_NEW(ray->arena, struct part, page.count);
    for (size_t i = 0; i < page.count; i++) {
        parts[i].json = parse_json_field(&page.records[i], PROFILE_EVENTS);
        const json_t *first = json_array_get(json_member(parts[i].json, "events"), 0);
        json_to_int(json_member(first, "end_time"), &parts[i].time);
    }
    jw_begin_object(ray->out);
    if (page.count) {
        qsort(parts, page.count, sizeof *parts, by_time);
        write_parts(ray->out, parts, page.count);
    }
    jw_end_object(ray->out);
    for (size_t i = 0; i < page.count; i++)
        json_decref(parts[i].json);
    return true;
}

static bool write_log_info(struct ray *ray, const struct record *task, struct error *err)
{
    bool is_begun = false;
    for (field_id i = TASK_STDOUT_FILE; i <= TASK_STDERR_END; i++) {
        if (!value_is_set(task->values[i]))
            continue;
        if (!is_begun)
            jw_begin_object(ray->out);
        is_begun = true;
        write_spelt(jw_key(ray->out, task_kind.fields[i].name), task, i, AS_IS);
    }
    (is_begun ? jw_end_object : jw_null)(ray->out);
    return true;
}

/* Without the escapes that colour it, as in Ray's own list. */
static bool write_error_message(struct ray *ray, const struct record *task, struct error *err)
{
    const char *text = record_text(task, TASK_ERROR_MESSAGE);
    SCOPED(buffer) plain = {0};
    if (text)
        put_without_colours(&plain, text, strlen(text));
    jw_string(ray->out, text ? buffer_text(&plain) : NULL);
    return true;
}

static const char *const task_types[] = {"NORMAL_TASK", "ACTOR_CREATION_TASK", "ACTOR_TASK",
                                         "DRIVER_TASK", NULL};

static const struct ray_column task_columns[] = {
    {"task_id", TASK_TASK_ID, AS_IS, FILTERS | NARROWS_TOTAL},
    {"attempt_number", TASK_ATTEMPT_NUMBER, OR_EMPTY, FILTERS},
    {"name", TASK_NAME, AS_IS, FILTERS | NARROWS_TOTAL, write_name,
     .fallback = TASK_FUNC_OR_CLASS_NAME},
    {"state", FIELD_STATUS, STATE, FILTERS | NARROWS_TOTAL},
    {"job_id", TASK_JOB_ID, OR_EMPTY, FILTERS | NARROWS_TOTAL},
    {"actor_id", TASK_ACTOR_ID, AS_IS, FILTERS | NARROWS_TOTAL},
    {"type", TASK_TYPE, OR_FIRST_WORD, FILTERS, .words = task_types},
    {"func_or_class_name", TASK_FUNC_OR_CLASS_NAME, OR_EMPTY, FILTERS},
    {"parent_task_id", TASK_PARENT_TASK_ID, AS_IS, FILTERS, write_parent},
    {"node_id", TASK_NODE_ID, AS_IS, FILTERS},
    {"worker_id", TASK_WORKER_ID, AS_IS, FILTERS},
    {"worker_pid", TASK_WORKER_PID, AS_IS, FILTERS},
    {"error_type", TASK_ERROR_TYPE, AS_IS, FILTERS},
    {"language", TASK_LANGUAGE, AS_IS, BOTH},
    {"required_resources", TASK_REQUIRED_RESOURCES, FLOATS, IN_DETAIL},
    {"runtime_env_info", .flags = IN_DETAIL, write_runtime_env},
    {"placement_group_id", TASK_PLACEMENT_GROUP_ID, AS_IS, BOTH},
    {"events", .flags = IN_DETAIL, write_events},
    {"profiling_data", .flags = IN_DETAIL, write_task_profile},
    {"creation_time_ms", TASK_CREATION_TIME, MS_FLOAT, IN_DETAIL},
    {"start_time_ms", FIELD_START_TIME, MS_FLOAT, IN_DETAIL},
    {"end_time_ms", FIELD_END_TIME, MS_FLOAT, IN_DETAIL},
    {"task_log_info", .flags = IN_DETAIL, write_log_info},
    {"error_message", .flags = IN_DETAIL, write_error_message},
    {"is_debugger_paused", TASK_IS_DEBUGGER_PAUSED, AS_IS, BOTH},
    {"call_site", TASK_CALL_SITE, AS_IS, IN_DETAIL},
    {"label_selector", TASK_LABEL_SELECTOR, OR_EMPTY, IN_DETAIL},
};
const struct ray_table task_table = {&task_kind, SLICE(task_columns), .defining_field = TASK_TYPE,
                                     .of_driver = "DRIVER_TASK", .details_need_history = true};
