/* Actors and their processes as Ray's web front end reads them, with keys in camelCase. */
#include "api/query/parameters.h"
#include "api/ray/dashboard.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

static bool is_state(const struct report *report, const char *name)
{
    return text_equal(report->state->name, name);
}

/* For Ray an actor starts when it first comes alive. A poll gives us just that time, and an event
 * perhaps only its second. */
static int64_t start_of(const struct record *actor)
{
    int64_t polled = 0, reported = 0;
    for (size_t i = actor->history.count; i-- > 0;) {
        const struct report *report = &actor->history.reports[i];
        if (report->origin == ORIGIN_POLL && value_is_set(report->values[FIELD_START_TIME]))
            polled = report->values[FIELD_START_TIME].integer;
        if (report->origin == ORIGIN_EVENT && report->state && is_state(report, "ALIVE"))
            reported = report->time;
    }
    return polled ? polled : reported;
}

static bool write_actor_start(struct ray *ray, const struct record *actor, struct error *err)
{
    jw_int(ray->out, start_of(actor) / MILLISECOND);
    return true;
}

/* Of its last change, once it has been started. A poll sees a change only some time after it. */
bool write_actor_timestamp(struct ray *ray, const struct record *actor, struct error *err)
{
    struct moment *moments;
    const size_t count = record_timeline(actor, &moments, ray->arena);
    const struct moment *last = count ? &moments[count - 1] : NULL;
    int64_t time = 0;
    if (last && is_state(last->report, "ALIVE") && !actor->values[ACTOR_NUM_RESTARTS].integer)
        time = start_of(actor);
    if (last && !time && last->report->state->rank >= kind_state(&actor_kind, "ALIVE")->rank)
        time = last->time;
    const int64_t milliseconds = time / MILLISECOND;
    write_float(ray->out, (double)milliseconds);
    return true;
}

static bool write_ip(struct ray *ray, const struct record *actor, struct error *err)
{
    const char *ip;
    const bool ok = find_ip(ray, actor, ACTOR_IP_ADDRESS, ACTOR_NODE_ID, &ip, err);
    jw_string(ray->out, ip ? ip : "");
    return ok;
}

static bool write_address(struct ray *ray, const struct record *actor, struct error *err)
{
    static const struct ray_column columns[] = {
        {"nodeId", ACTOR_NODE_ID, OR_NIL_ID},
        {"workerId", ACTOR_WORKER_ID, OR_NIL_ID},
        {"ipAddress", .write = write_ip},
        {"port", ACTOR_PORT, OR_EMPTY},
    };
    return write_row(ray, actor, SLICE(columns), err);
}

static bool write_exit_detail(struct ray *ray, const struct record *actor, struct error *err)
{
    jw_string(ray->out, value_or(actor->values[ACTOR_EXIT_DETAIL], value_text("-")).text);
    return true;
}

/* Only in its list of actors does Ray leave the keys of maps as they are. */
static void write_map(const struct ray *ray, json_t *map)
{
    const bool keeps_keys = ray->subject;
    const char *key;
    json_t *member;
    jw_begin_object(ray->out);
    json_object_foreach (map, key, member)
        write_floats(keeps_keys ? jw_key(ray->out, key)
                                : write_camel_case_key(ray->out, key, strlen(key)),
                     member);
    jw_end_object(ray->out);
}

static bool write_label_selector(struct ray *ray, const struct record *actor, struct error *err)
{
    json_auto_t *selector = parse_json_field(actor, ACTOR_LABEL_SELECTOR);
    write_map(ray, selector);
    return true;
}

/* In a placement group, "CPU" is asked for as "CPU_group_<id>" and perhaps "CPU_group_0_<id>". */
static bool write_plain_resources(struct ray *ray, const struct record *actor, struct error *err)
{
    json_auto_t *resources = parse_json_field(actor, ACTOR_REQUIRED_RESOURCES);
    json_auto_t *plain = json_object();
    const char *key;
    json_t *amount;
    json_object_foreach (resources, key, amount) {
        const char *suffix = strstr(key, "_group_");
        if (!text_starts_with(key, "bundle_group_"))
            json_object_setn(plain, key, suffix ? (size_t)(suffix - key) : strlen(key), amount);
    }
    write_map(ray, plain);
    return true;
}

static bool write_core_worker_stats(struct ray *ray, const struct record *process,
                                    struct error *err)
{
    const char *stats = record_text(process, PROCESS_CORE_WORKER_STATS);
    buffer_printf(jw_raw(ray->out), stats ? "[%s]" : "null", stats);
    return true;
}

static const struct ray_column process_columns[] = {
    {"pid", PROCESS_PID},
    {"cmdline", PROCESS_CMDLINE},
    {"cpuTimes", PROCESS_CPU_TIMES, FLOATS_OR_NULL},
    {"cpuPercent", PROCESS_CPU_PERCENT},
    {"memoryInfo", PROCESS_MEMORY_INFO},
    {"jobId", PROCESS_JOB_ID, AS_IS, IN_DETAIL},
    {"language", PROCESS_LANGUAGE, AS_IS, IN_DETAIL},
    {"coreWorkerStats", .flags = IN_DETAIL, write_core_worker_stats},
};

bool write_process(struct ray *ray, const struct record *process, struct error *err)
{
    return write_row(ray, process, SLICE(process_columns), err);
}

static bool write_process_stats(struct ray *ray, const struct record *actor, struct error *err)
{
    const char *worker = actor->phase == PHASE_OPEN ? record_text(actor, ACTOR_WORKER_ID) : NULL;
    const struct record *process = NULL;
    if (worker &&
        !select_exactly(ray->db, &process_kind, ray->cluster, worker, &process, ray->arena, err))
        return false;
    if (!process || !record_text(process, PROCESS_MEMORY_INFO)) {
        jw_null(ray->out);
        return true;
    }
    jw_begin_object(ray->out);
    const bool ok = write_columns(ray, process, SLICE(process_columns), false, err);
    jw_end_object(ray->out);
    return ok;
}

static bool write_empty_list(struct ray *ray, const struct record *record, struct error *err)
{
    buffer_puts(jw_raw(ray->out), "[]");
    return true;
}

static bool write_actor(struct ray *ray, const struct record *actor, struct error *err)
{
    static const struct ray_column columns[] = {
        {"actorId", FIELD_ID},
        {"jobId", ACTOR_JOB_ID, OR_EMPTY},
        {"address", .write = write_address},
        {"name", ACTOR_NAME, OR_EMPTY},
        {"className", ACTOR_CLASS_NAME, OR_EMPTY},
        {"actorClass", ACTOR_CLASS_NAME, OR_EMPTY},
        {"state", FIELD_STATUS, STATE},
        {"numRestarts", ACTOR_NUM_RESTARTS, DIGITS},
        {"timestamp", .write = write_actor_timestamp},
        {"pid", ACTOR_PID, OR_EMPTY},
        {"startTime", .write = write_actor_start},
        {"endTime", FIELD_END_TIME, MS_OR_ZERO},
        {"reprName", ACTOR_REPR_NAME, OR_EMPTY},
        {"labelSelector", .write = write_label_selector},
        {"exitDetail", .write = write_exit_detail},
        {"requiredResources", .write = write_plain_resources},
        {"processStats", .write = write_process_stats},
        {"gpus", .write = write_empty_list},
        {"mem", .spelling = NOT_RECORDED},
    };
    jw_begin_object(ray->out);
    const bool ok = write_columns(ray, actor, SLICE(columns), true, err);
    if (record_text(actor, ACTOR_PLACEMENT_GROUP_ID))
        jw_string(jw_key(ray->out, "placementGroupId"),
                  record_text(actor, ACTOR_PLACEMENT_GROUP_ID));
    jw_end_object(ray->out);
    return ok;
}

static bool write_keyed_actor(struct ray *ray, const struct record *actor, struct error *err)
{
    jw_key(ray->out, record_id(actor));
    return write_actor(ray, actor, err);
}

struct rest keyed_actors(const struct ray *ray, const char *closing)
{
    struct rest rest = {{ray_query(ray, &actor_kind)}, 1, -1, write_keyed_actor, closing};
    rest.queries[0].with_history = true;
    jw_begin_object(jw_key(ray->out, "actors"));
    return rest;
}

bool list_logical_actors(struct ray *ray, struct error *err)
{
    const char *given = call_parameter(ray->call, "ids");
    ray->subject = "the list";
    envelope_begin(ray->out, true, "All actors fetched.");
    const struct rest rest = keyed_actors(ray, "}}}");
    if (!given)
        return write_rest(ray, &rest, err);

    struct value *ids;
    const size_t count = split_list(given, &ids, ray->arena);
    json_auto_t *done = json_object();
    for (size_t i = 0; i < count; i++) {
        const struct record *actor;
        if (json_object_get(done, ids[i].text))
            continue;
        json_object_set_new(done, ids[i].text, json_true());
        if (!select_exactly(ray->db, &actor_kind, ray->cluster, ids[i].text, &actor, ray->arena,
                            err) ||
            (actor && !write_keyed_actor(ray, actor, err)))
            return false;
        if (!actor)
            jw_null(jw_key(ray->out, ids[i].text));
    }
    buffer_puts(ray->out->out, rest.closing);
    return true;
}

bool get_logical_actor(struct ray *ray, struct error *err)
{
    const struct record *actor;
    if (!select_exactly(ray->db, &actor_kind, ray->cluster, ray->call->id, &actor, ray->arena, err))
        return false;
    envelope_begin(ray->out, true, "Actor details fetched.");
    jw_key(ray->out, "detail");
    if (!actor)
        jw_null(ray->out);
    const bool ok = !actor || write_actor(ray, actor, err);
    envelope_end(ray->out);
    return ok;
}
